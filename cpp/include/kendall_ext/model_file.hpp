#pragma once
#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "kendall_ext/views.hpp"

// The model file: one tree of plain values, versioned and checksummed. docs/model-format.md
// specifies it. To predict with a file, use Classifier in classifier.hpp.

namespace kendall_ext {

/// The format version that this release writes. It reads this one and all before it.
inline constexpr std::uint32_t kModelFormatVersion = 3;

/// A row-major array.
template <class T>
struct Array {
  std::vector<Index> shape;
  std::vector<T> values;
};

struct Value;

/// Named fields, with a name for what they describe. The two vectors run in parallel.
struct Object {
  std::string type;
  std::vector<std::string> names;
  std::vector<Value> values;

  /// Adds a field.
  Object& with(std::string name, Value value);

  /// A field, or null.
  [[nodiscard]] const Value* find(std::string_view name) const;

  /// A field of a known type.
  /// @throws std::invalid_argument if there is none, or it has another type.
  template <class T>
  [[nodiscard]] const T& get(std::string_view name) const;
};

using List = std::vector<Value>;

/// An alternative's position is its tag in the file. Strings are UTF-8.
struct Value {
  std::variant<std::monostate, bool, std::int64_t, double, std::string, Array<double>,
               Array<std::int64_t>, List, Object>
      data;
};

[[noreturn]] void throw_bad_field(const Object& object, std::string_view name);

template <class T>
const T& Object::get(std::string_view name) const {
  const Value* value = find(name);
  const T* typed = value ? std::get_if<T>(&value->data) : nullptr;
  if (typed == nullptr) throw_bad_field(*this, name);
  return *typed;
}

/// Replaces the file at `path` atomically: a failed write leaves what was there.
/// @throws std::system_error if it cannot be written.
void write_model_file(const std::filesystem::path& path, const Value& root);

/// The tree as it was written, without any migration.
/// @param version_out if not null, receives the file's format version.
/// @throws std::invalid_argument if the file is damaged, truncated, newer or not a model file.
/// @throws std::system_error if it cannot be read.
[[nodiscard]] Value read_model_file(const std::filesystem::path& path,
                                    std::uint32_t* version_out = nullptr);

}  // namespace kendall_ext
