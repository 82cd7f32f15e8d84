#pragma once
#include <charconv>
#include <cmath>
#include <optional>
#include <string>
#include <string_view>

#include "kendall_ext/views.hpp"

// Lines and numbers in UTF-8 text. Places are byte offsets: only an error pays for counting lines.

namespace kendall_ext::io {

constexpr bool is_blank(char c) { return c == ' ' || c == '\t'; }
constexpr bool is_line_end(char c) { return c == '\n' || c == '\r'; }
constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }

/// Without blanks, line ends and no-break spaces at either end.
[[nodiscard]] std::string_view trim(std::string_view text);
[[nodiscard]] std::string lower_case(std::string_view text);

/// The start of `text`, in quotes, for a message.
[[nodiscard]] std::string excerpt(std::string_view text);

/// The line, from 1, that holds this offset. Lines end in LF, CRLF or CR.
[[nodiscard]] Index line_at(std::string_view text, Index offset);

struct Number {
  double value = 0;      ///< NaN for an empty cell, NA and the like.
  char mark = 0;         ///< The decimal mark: '.', ',' or none.
  bool grouped = false;  ///< The mark could as well separate thousands, as in 1,234.
};

/// Reads a trimmed cell. Returns nothing unless it is a finite number or stands for a missing one.
/// @param decimal the decimal mark, or 0 for either. The other mark may separate thousands.
[[nodiscard]] std::optional<Number> parse_number(std::string_view cell, char decimal);

/// The fast path: reads a finite number with a decimal point at `begin`.
/// Returns its end, or null if there is none.
inline const char* plain_number(const char* begin, const char* end, double& value) {
  const auto [stop, error] = std::from_chars(begin, end, value);
  return error == std::errc() && std::isfinite(value) ? stop : nullptr;
}

}  // namespace kendall_ext::io
