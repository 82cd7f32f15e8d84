#include "support/checks.hpp"

#include <array>
#include <cmath>
#include <cstdio>
#include <stdexcept>
#include <utility>

namespace kendall_ext {

std::string number_text(double value) {
  std::array<char, 32> text{};
  const int length = std::snprintf(text.data(), text.size(), "%.15g", value);
  return {text.data(), static_cast<std::size_t>(length)};
}

void append(Message& message, std::string_view text) { message.text += text; }

void append(Message& message, double number) { message.text += number_text(number); }

void append(Message& message, Landmark landmark) {
  const std::size_t begin = message.text.size();
  message.text += std::to_string(landmark.index);
  message.mentions.push_back({begin, message.text.size(), landmark.index});
}

void append(Message& message, Parameter parameter) {
  const std::size_t begin = message.text.size();
  message.text += parameter.name;
  message.mentions.push_back({begin, message.text.size()});
}

namespace {

Message prefixed(const std::string& prefix, Message message) {
  message.text.insert(0, prefix);
  for (Mention& mention : message.mentions) {
    mention.begin += prefix.size();
    mention.end += prefix.size();
  }
  return message;
}

std::string subject(std::string_view argument, Index index) {
  return joined(argument, ": specimen ", index, " ");
}

}  // namespace

InputError::InputError(Message message)
    : std::invalid_argument(message.text),
      mentions_(std::make_shared<const std::vector<Mention>>(std::move(message.mentions))) {}

SpecimenError::SpecimenError(std::string_view argument, Index index, Message reason)
    : InputError(prefixed(subject(argument, index), std::move(reason))),
      argument_length_(argument.size()),
      index_(index),
      reason_start_(subject(argument, index).size()) {}

void check_view(ShapesView shapes, std::string_view name) {
  if (shapes.n < 1 || shapes.data == nullptr) fail(name, " holds no specimens.");
  if (shapes.m < 1 || shapes.m > kMaxDim) {
    fail(name, " has ", shapes.m, " dimensions; from 1 to ", kMaxDim, " are supported.");
  }
  if (shapes.k < 2) fail(name, " has ", shapes.k, " landmark(s); a shape needs at least 2.");
}

void check_layout(ShapesView shapes, std::string_view name, Index k, Index m,
                  std::string_view other) {
  if (shapes.k != k || shapes.m != m) {
    fail(name, " has ", shapes.k, " landmarks in ", shapes.m, " dimensions, but ", other, " has ",
         k, " landmarks in ", m, " dimensions.");
  }
}

void check_size(std::size_t size, Index expected, std::string_view name) {
  if (static_cast<Index>(size) != expected) {
    fail(name, " has ", size, " values, but needs ", expected, ".");
  }
}

void check_positive(double value, std::string_view name) {
  if (!(value > 0) || std::isinf(value)) {
    fail(name, " must be a finite number above 0, got ", value, ".");
  }
}

void check_non_negative(double value, std::string_view name) {
  if (!(value >= 0) || std::isinf(value)) {
    fail(name, " must be a finite number of at least 0, got ", value, ".");
  }
}

void check_finite(std::span<const double> values, std::string_view name) {
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (!std::isfinite(values[i])) fail(name, " has NaN or infinity at index ", i, ".");
  }
}

void check_labels(std::span<const Index> labels, Index n, Index n_classes) {
  check_size(labels.size(), n, "labels");
  for (Index i = 0; i < n; ++i) {
    if (labels[i] < 0 || labels[i] >= n_classes) {
      fail("specimen ", i, " has label ", labels[i], "; labels run from 0 to ", n_classes - 1, ".");
    }
  }
}

void check_weights(std::span<const double> weights, Index n, std::string_view name) {
  if (weights.empty()) return;
  check_size(weights.size(), n, name);
  bool any = false;
  for (Index i = 0; i < n; ++i) {
    if (!(weights[i] >= 0) || std::isinf(weights[i])) {
      fail(name, " must be finite and not negative, got ", weights[i], " at index ", i, ".");
    }
    any = any || weights[i] > 0;
  }
  if (!any) fail(name, " is zero everywhere; at least one weight must be above zero.");
}

}  // namespace kendall_ext
