#include "storage/stored_fields.hpp"

#include "support/checks.hpp"

namespace kendall_ext::stored {
namespace {

/// Appends the labels in a value, which is an array of any type or one of its items.
void append_labels(const Value& value, std::vector<std::string>& labels) {
  const auto append = [&labels]<class T>(const T& data) {
    if constexpr (std::is_same_v<T, std::string>) {
      labels.push_back(data);
    } else if constexpr (std::is_same_v<T, double>) {
      labels.push_back(number_text(data));
    } else if constexpr (std::is_integral_v<T>) {
      labels.push_back(std::to_string(data));
    } else if constexpr (std::is_same_v<T, List>) {
      for (const Value& item : data) append_labels(item, labels);
    } else if constexpr (std::is_same_v<T, Reals> || std::is_same_v<T, Integers>) {
      for (const auto item : data.values) append_labels({item}, labels);
    } else if constexpr (std::is_same_v<T, Object>) {
      const Value* items = data.type == "array" ? data.find("items") : nullptr;
      if (items == nullptr) fail("The model's labels are neither text nor numbers.");
      append_labels(*items, labels);
    }
  };
  std::visit(append, value.data);
}

}  // namespace

bool has(const Object& object, std::string_view name) {
  const Value* value = object.find(name);
  return value != nullptr && !std::holds_alternative<std::monostate>(value->data);
}

double number(const Object& object, std::string_view name) {
  const Value* value = object.find(name);
  if (value && std::holds_alternative<double>(value->data)) return object.get<double>(name);
  return static_cast<double>(object.get<std::int64_t>(name));
}

std::optional<double> optional_number(const Object& object, std::string_view name) {
  return has(object, name) ? std::optional(number(object, name)) : std::nullopt;
}

ShapesView shapes_in(const Object& state, std::string_view name) {
  const auto& array = state.get<Reals>(name);
  if (array.shape.size() != 3) throw_bad_field(state, name);
  return {array.values.data(), array.shape[0], array.shape[1], array.shape[2]};
}

ShapesView shape_in(const Object& state, std::string_view name) {
  const auto& array = state.get<Reals>(name);
  if (array.shape.size() != 2) throw_bad_field(state, name);
  return {array.values.data(), 1, array.shape[0], array.shape[1]};
}

std::vector<Index> indices_in(const Object& state, std::string_view name) {
  const std::vector<std::int64_t>& values = state.get<Integers>(name).values;
  return {values.begin(), values.end()};
}

std::vector<std::string> classes_in(const Object& state) {
  std::vector<std::string> labels;
  if (const Value* classes = state.find("classes_")) append_labels(*classes, labels);
  if (labels.size() < 2) throw_bad_field(state, "classes_");
  return labels;
}

Kernel kernel_in(const Object& parameters, const Object& state) {
  const std::int64_t degree = parameters.get<std::int64_t>("degree");
  if (degree != static_cast<int>(degree)) throw_bad_field(parameters, "degree");
  // Format version 3 added orientation, and the choices of a model that made its own.
  const std::optional<double> up = optional_number(parameters, "up");
  if (up && !(*up >= 0 && *up < kMaxDim)) throw_bad_field(parameters, "up");
  const auto weight = [&](const std::string& name) {
    return has(state, name + "_") ? number(state, name + "_")
                                  : optional_number(parameters, name).value_or(0);
  };
  return {choice<KernelType>(parameters, "kernel", kKernels),
          optional_number(state, "gamma_"),
          static_cast<int>(degree),
          number(parameters, "coef0"),
          has(state, "allow_reflection_") ? state.get<bool>("allow_reflection_")
                                          : parameters.get<bool>("allow_reflection"),
          weight("size_weight"),
          optional_number(state, "kernel_divisor_"),
          weight("orientation_weight"),
          up ? std::optional(static_cast<int>(*up)) : std::nullopt};
}

void check_stored_layout(const Object& state, ShapesView shapes) {
  if (state.get<std::int64_t>("n_landmarks_") != shapes.k) throw_bad_field(state, "n_landmarks_");
  if (state.get<std::int64_t>("n_dim_") != shapes.m) throw_bad_field(state, "n_dim_");
}

std::vector<double> transposed(std::span<const double> values, Index rows) {
  const Index columns = std::ssize(values) / std::max<Index>(rows, 1);
  std::vector<double> result(values.size());
  for (Index i = 0; i < rows * columns; ++i) result[i % columns * rows + i / columns] = values[i];
  return result;
}

}  // namespace kendall_ext::stored
