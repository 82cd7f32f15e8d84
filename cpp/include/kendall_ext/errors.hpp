#pragma once
#include <stdexcept>
#include <string>
#include <string_view>

#include "kendall_ext/views.hpp"

namespace kendall_ext {

/// A fault of one specimen. Its message is "<argument>: specimen <index> <reason>".
class SpecimenError : public std::invalid_argument {
 public:
  SpecimenError(std::string_view argument, Index index, std::string_view reason);

  /// The argument that holds the specimen, such as "X".
  [[nodiscard]] std::string_view argument() const { return {what(), argument_length_}; }

  /// Its position there, from 0.
  [[nodiscard]] Index index() const { return index_; }

  /// What is wrong, such as "has NaN at landmark 3.".
  [[nodiscard]] std::string_view reason() const { return what() + reason_start_; }

 private:
  // The texts are parts of the message, since copying an exception must not throw.
  std::size_t argument_length_;
  Index index_;
  std::size_t reason_start_;
};

}  // namespace kendall_ext
