#pragma once
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "kendall_ext/views.hpp"

namespace kendall_ext {

/// Where a message gives a landmark's number or an argument's name.
struct Mention {
  std::size_t begin = 0;
  std::size_t end = 0;
  Index landmark = -1;  ///< From 0, or −1 for an argument.
};

/// A message with its mentions, in order.
struct Message {
  std::string text;
  std::vector<Mention> mentions;
};

/// Bad input. With the mentions, a program can restate the message in its own users' terms.
class InputError : public std::invalid_argument {
 public:
  explicit InputError(Message message);

  [[nodiscard]] std::span<const Mention> mentions() const { return *mentions_; }

 private:
  std::shared_ptr<const std::vector<Mention>> mentions_;  // Copying an exception must not throw.
};

/// A fault of one specimen. Its message is "<argument>: specimen <index> <reason>".
class SpecimenError : public InputError {
 public:
  SpecimenError(std::string_view argument, Index index, Message reason);

  /// The argument that holds the specimen, such as "X".
  [[nodiscard]] std::string_view argument() const { return {what(), argument_length_}; }

  /// Its position there, from 0.
  [[nodiscard]] Index index() const { return index_; }

  /// What is wrong, such as "has NaN at landmark 3.".
  [[nodiscard]] std::string_view reason() const { return what() + reason_start_; }

 private:
  std::size_t argument_length_;
  Index index_;
  std::size_t reason_start_;
};

}  // namespace kendall_ext
