#pragma once
#include <cstdint>
#include <optional>
#include <span>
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

/// A line for each row of `width` values, in the fewest digits that read back exactly. NaN is NA.
[[nodiscard]] std::string format_rows(std::span<const double> values, Index width, char separator);

/// plain_number for a number with many digits or an exponent.
const char* long_number(const char* begin, const char* end, double& value);

/// The fast path: reads a finite number with a decimal point at `begin`.
/// Returns its end, or null if there is none.
inline const char* plain_number(const char* begin, const char* end, double& value) {
  // Up to 15 digits and their power of ten are exact doubles, so one division rounds correctly.
  static constexpr double kPowers[] = {1e0, 1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                       1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};
  const char* first = begin + (begin != end && *begin == '-');
  const char* p = first;
  std::uint64_t digits = 0;
  for (; p != end && is_digit(*p); ++p) digits = 10 * digits + (*p - '0');
  const Index n_whole = p - first;
  Index n_decimals = 0;
  if (p != end && *p == '.') {
    for (++p; p != end && is_digit(*p) && n_decimals < 16; ++p, ++n_decimals) {
      digits = 10 * digits + (*p - '0');
    }
  }
  const Index n_digits = n_whole + n_decimals;
  if (n_digits == 0) return nullptr;
  if (n_digits <= 15 && (p == end || (*p != 'e' && *p != 'E'))) {
    value = static_cast<double>(static_cast<std::int64_t>(digits)) / kPowers[n_decimals];
    if (first != begin) value = -value;
    return p;
  }
  return long_number(begin, end, value);
}

}  // namespace kendall_ext::io
