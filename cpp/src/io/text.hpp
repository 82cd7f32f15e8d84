#pragma once
#include <bit>
#include <cstdint>
#include <cstring>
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

/// The decimal digits that always fit in 64 bits.
inline constexpr Index kMostDigits = 19;

/// Writes digits/10^power, correctly rounded, for a power of at most kMostDigits. Returns false in
/// the rare cases that lie too near the middle of two doubles to tell.
bool divide_by_power_of_ten(std::uint64_t digits, Index power, double& value);

/// The digits that start eight readable bytes.
struct DigitRun {
  std::uint64_t value;
  int size;  ///< 8 if there may be more.
};

/// Works on all eight bytes as one word, since a loop mispredicts where each number ends.
inline DigitRun digit_run(const char* begin) {
  std::uint64_t word = 0;
  std::memcpy(&word, begin, sizeof word);
  word ^= 0x3030303030303030U;  // Digits become 0 to 9, and adding 0x76 to any more sets bit 7.
  const int size =
      std::countr_zero(((word + 0x7676767676767676U) | word) & 0x8080808080808080U) / 8;
  if (size == 0) return {0, 0};
  word <<= static_cast<unsigned>(64 - 8 * size);  // Other bytes leave, and leading zeros enter.
  // Neighbours join into numbers of two, four and eight digits.
  word = (word * 10 + (word >> 8U)) & 0x00FF00FF00FF00FFU;
  word = (word * 100 + (word >> 16U)) & 0x0000FFFF0000FFFFU;
  return {(word * 10000 + (word >> 32U)) & 0xFFFFFFFFU, size};
}

/// The fast path: reads a finite number with a decimal point at `begin`.
/// Returns its end, or null if there is none.
inline const char* plain_number(const char* begin, const char* end, double& value) {
  // Up to 15 digits and their power of ten are exact doubles, so one division rounds correctly.
  static constexpr double kPowers[] = {1e0, 1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                       1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};
  const char* first = begin + (begin != end && *begin == '-');
  const char* p = first;
  std::uint64_t digits = 0;
  if (std::endian::native == std::endian::little && end - p >= 8) {
    const DigitRun run = digit_run(p);
    digits = run.value;
    p += run.size;
  }
  for (; p != end && is_digit(*p); ++p) digits = 10 * digits + (*p - '0');
  const Index n_whole = p - first;
  Index n_decimals = 0;
  if (p != end && *p == '.') {
    ++p;
    // Long fractions go eight digits at a time.
    while (std::endian::native == std::endian::little && end - p >= 8 && is_digit(p[7]) &&
           n_decimals < 16) {
      const DigitRun run = digit_run(p);
      if (run.size < 8) break;
      digits = 100'000'000 * digits + run.value;
      p += 8;
      n_decimals += 8;
    }
    for (; p != end && is_digit(*p) && n_decimals <= kMostDigits; ++p, ++n_decimals) {
      digits = 10 * digits + (*p - '0');
    }
  }
  const Index n_digits = n_whole + n_decimals;
  if (n_digits == 0) return nullptr;
  if (p != end && (*p == 'e' || *p == 'E')) return long_number(begin, end, value);
  if (n_digits <= 15) {
    value = static_cast<double>(static_cast<std::int64_t>(digits)) / kPowers[n_decimals];
  } else if (n_digits > kMostDigits || !divide_by_power_of_ten(digits, n_decimals, value)) {
    return long_number(begin, end, value);
  }
  if (first != begin) value = -value;
  return p;
}

}  // namespace kendall_ext::io
