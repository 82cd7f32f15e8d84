#pragma once
#include <algorithm>
#include <array>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "kendall_ext/kernels.hpp"
#include "kendall_ext/model_file.hpp"

// The fields of a stored estimator, as Python wrote them. A field that is absent or of the wrong
// kind throws std::invalid_argument.

namespace kendall_ext::stored {

using Reals = Array<double>;
using Integers = Array<std::int64_t>;

/// In the order of KernelType.
inline constexpr std::array<std::string_view, 4> kKernels{"gaussian", "laplacian", "linear",
                                                          "polynomial"};

/// @param options the names, in the order of the enum.
template <class Enum>
Enum choice(const Object& object, std::string_view name,
            std::span<const std::string_view> options) {
  const auto found = std::ranges::find(options, object.get<std::string>(name));
  if (found == options.end()) throw_bad_field(object, name);
  return static_cast<Enum>(found - options.begin());
}

/// Whether a field has a value. Those that a later format version added may be absent or None.
[[nodiscard]] bool has(const Object& object, std::string_view name);

/// A field that Python may have held as an int or a float.
[[nodiscard]] double number(const Object& object, std::string_view name);

/// The same, if it has a value.
[[nodiscard]] std::optional<double> optional_number(const Object& object, std::string_view name);

/// A view of an array (n, k, m).
[[nodiscard]] ShapesView shapes_in(const Object& state, std::string_view name);

/// A view of an array (k, m), as one shape.
[[nodiscard]] ShapesView shape_in(const Object& state, std::string_view name);

[[nodiscard]] std::vector<Index> indices_in(const Object& state, std::string_view name);

/// The labels in `classes_`, at least two, as text.
[[nodiscard]] std::vector<std::string> classes_in(const Object& state);

[[nodiscard]] Kernel kernel_in(const Object& parameters, const Object& state);

/// Checks that `n_landmarks_` and `n_dim_` are those of some stored shapes. Callers size their
/// buffers by them.
void check_stored_layout(const Object& state, ShapesView shapes);

[[nodiscard]] std::vector<double> transposed(std::span<const double> values, Index rows);

}  // namespace kendall_ext::stored
