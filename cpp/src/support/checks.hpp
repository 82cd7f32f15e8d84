#pragma once
#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>

#include "kendall_ext/errors.hpp"
#include "kendall_ext/views.hpp"

namespace kendall_ext {

/// A number as it appears in a message.
[[nodiscard]] std::string number_text(double value);

/// Parts of a message that become mentions.
struct Landmark {
  Index index;
};
struct Parameter {
  std::string_view name;  ///< Such as "surface" or "curves[2]".
};

void append(Message& message, std::string_view text);
void append(Message& message, double number);
void append(Message& message, Landmark landmark);
void append(Message& message, Parameter parameter);

/// Text, numbers, landmarks and parameters as one message.
template <class... Parts>
[[nodiscard]] Message compose(const Parts&... parts) {
  Message message;
  const auto add = [&message]<class Part>(const Part& part) {
    if constexpr (std::is_arithmetic_v<Part>) {
      append(message, static_cast<double>(part));
    } else {
      append(message, part);
    }
  };
  (add(parts), ...);
  return message;
}

template <class... Parts>
[[nodiscard]] std::string joined(const Parts&... parts) {
  return compose(parts...).text;
}

/// Throws InputError, a std::invalid_argument.
template <class... Parts>
[[noreturn]] void fail(const Parts&... parts) {
  throw InputError(compose(parts...));
}

/// Throws SpecimenError. The parts give the reason, which continues "X: specimen 3 …".
template <class... Parts>
[[noreturn]] void fail_specimen(std::string_view argument, Index index, const Parts&... parts) {
  throw SpecimenError(argument, index, compose(parts...));
}

/// Checks that there is a specimen, that k ≥ 2 and that 1 ≤ m ≤ kMaxDim.
void check_view(ShapesView shapes, std::string_view name);

/// Checks that `shapes` has the k and m of the shapes called `other`.
void check_layout(ShapesView shapes, std::string_view name, Index k, Index m,
                  std::string_view other);

void check_size(std::size_t size, Index expected, std::string_view name);
void check_positive(double value, std::string_view name);      ///< Finite and above 0.
void check_non_negative(double value, std::string_view name);  ///< Finite and at least 0.
void check_finite(std::span<const double> values, std::string_view name);

/// Checks that there are n class indices, each from 0 to n_classes − 1.
void check_labels(std::span<const Index> labels, Index n, Index n_classes);

/// Checks that weights are absent, or n finite, non-negative numbers that are not all zero.
void check_weights(std::span<const double> weights, Index n, std::string_view name);

}  // namespace kendall_ext
