#include "io/text.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <charconv>
#include <clocale>
#include <cmath>
#include <cstdlib>
#include <limits>

#ifdef __APPLE__
#include <xlocale.h>
#endif

namespace kendall_ext::io {
namespace {

constexpr std::string_view kNoBreakSpace = "\xC2\xA0";
constexpr std::string_view kMinusSign = "\xE2\x88\x92";
constexpr std::array<std::string_view, 5> kMissing = {"", "na", "nan", "n/a", "#n/a"};

/// Whether this is one to three digits and then groups of three, as in 12,345,678.
bool in_thousands(std::string_view digits, char mark) {
  const std::size_t lead = digits.find(mark);
  if (lead < 1 || lead > 3 || digits[0] == '0' || (digits.size() - lead) % 4 != 0) return false;
  for (std::size_t i = 0; i < digits.size(); ++i) {
    const bool between = i >= lead && (i - lead) % 4 == 0;
    if (between ? digits[i] != mark : !is_digit(digits[i])) return false;
  }
  return true;
}

}  // namespace

std::string_view trim(std::string_view text) {
  while (!text.empty()) {
    if (is_blank(text.front()) || is_line_end(text.front())) {
      text.remove_prefix(1);
    } else if (is_blank(text.back()) || is_line_end(text.back())) {
      text.remove_suffix(1);
    } else if (text.starts_with(kNoBreakSpace)) {
      text.remove_prefix(kNoBreakSpace.size());
    } else if (text.ends_with(kNoBreakSpace)) {
      text.remove_suffix(kNoBreakSpace.size());
    } else {
      break;
    }
  }
  return text;
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return lower;
}

std::string excerpt(std::string_view text) {
  std::size_t size = std::min<std::size_t>(text.size(), 60);
  // Finish a UTF-8 character.
  while (size < text.size() && (static_cast<unsigned char>(text[size]) & 0xC0U) == 0x80U) ++size;
  std::string quoted = "'";
  quoted.append(text.substr(0, size)).append(size < text.size() ? "...'" : "'");
  return quoted;
}

Index line_at(std::string_view text, Index offset) {
  Index line = 1;
  for (Index i = 0; i < std::min(offset, std::ssize(text)); ++i) {
    line += text[i] == '\r' || (text[i] == '\n' && (i == 0 || text[i - 1] != '\r'));
  }
  return line;
}

// The method of Eisel and Lemire (2021), with a 64-bit reciprocal.
bool divide_by_power_of_ten(std::uint64_t digits, Index power, double& value) {
  __extension__ using Wide = unsigned __int128;
  struct Reciprocal {
    std::uint64_t mantissa;  // ⌊2^shift/10^power⌋, with its top bit set.
    int shift;
  };
  static constexpr auto kReciprocals = [] {
    std::array<Reciprocal, kMostDigits + 1> table{};
    std::uint64_t ten = 1;
    for (Reciprocal& entry : table) {
      const int shift = 63 + static_cast<int>(std::bit_width(ten - 1));
      entry = {static_cast<std::uint64_t>((Wide{1} << static_cast<unsigned>(shift)) / ten), shift};
      ten *= 10;
    }
    return table;
  }();
  if (digits == 0) return false;
  const auto [mantissa, shift] = kReciprocals[power];
  const auto zeros = static_cast<unsigned>(std::countl_zero(digits));
  // The exact product, over 2⁶⁴, is at least this and less than 2 more. It has 63 or 64 bits.
  const auto product = static_cast<std::uint64_t>(Wide{digits << zeros} * mantissa >> 64U);
  const unsigned dropped = 10 + static_cast<unsigned>(product >> 63U);
  const std::uint64_t half = std::uint64_t{1} << (dropped - 1);
  const std::uint64_t rest = product & (2 * half - 1);
  if (rest == half || rest == half - 1) return false;
  const auto rounded = static_cast<std::int64_t>((product >> dropped) + (rest > half ? 1 : 0));
  const auto biased_exponent = static_cast<std::uint64_t>(1023 + 64 - shift) + dropped - zeros;
  value = static_cast<double>(rounded) * std::bit_cast<double>(biased_exponent << 52U);
  return true;
}

const char* long_number(const char* begin, const char* end, double& value) {
#if defined(__cpp_lib_to_chars) || defined(_WIN32)
  const auto [stop, error] = std::from_chars(begin, end, value);
  return error == std::errc() ? stop : nullptr;
#else  // libc++ has from_chars for doubles only from version 20.
  static const locale_t neutral = newlocale(LC_ALL_MASK, "C", nullptr);
  const std::string_view rest(begin, end);
  const std::string digits(rest.substr(0, rest.find_first_not_of("0123456789.eE+-")));
  char* stop = nullptr;
  errno = 0;
  value = strtod_l(digits.c_str(), &stop, neutral);
  const bool lost = errno == ERANGE && (value == 0 || std::isinf(value));
  return lost ? nullptr : begin + (stop - digits.c_str());
#endif
}

std::optional<Number> parse_number(std::string_view cell, char decimal) {
  std::string_view digits = cell;
  const bool negative = digits.starts_with('-') || digits.starts_with(kMinusSign);
  if (negative || digits.starts_with('+')) {
    digits.remove_prefix(digits.starts_with(kMinusSign) ? kMinusSign.size() : 1);
  }
  if (digits.empty() || !(is_digit(digits[0]) || digits[0] == '.' || digits[0] == ',')) {
    if (cell.size() > 4 || std::ranges::find(kMissing, lower_case(cell)) == kMissing.end()) {
      return std::nullopt;
    }
    return Number{std::numeric_limits<double>::quiet_NaN()};
  }

  std::array<char, 400> plain;  // Any double fits, even written without an exponent.
  if (digits.size() > plain.size()) return std::nullopt;
  if (decimal == 0) {
    const auto last =
        std::find_if(digits.rbegin(), digits.rend(), [](char c) { return c == '.' || c == ','; });
    decimal = last == digits.rend() ? '.' : *last;
  }
  const char thousands = decimal == '.' ? ',' : '.';
  Number number;
  bool has_thousands = false;
  char* end = plain.data();
  for (const char c : digits) {
    if (c == thousands) {
      if (number.mark != 0) return std::nullopt;
      has_thousands = true;
    } else {
      if (c == decimal) number.mark = c;
      *end++ = c == decimal ? '.' : c;
    }
  }
  if (has_thousands && !in_thousands(digits.substr(0, digits.find(decimal)), thousands)) {
    return std::nullopt;
  }
  if (plain_number(plain.data(), end, number.value) != end) return std::nullopt;
  if (negative) number.value = -number.value;
  number.grouped = number.mark != 0 && digits.size() <= 7 && in_thousands(digits, decimal);
  return number;
}

std::string format_rows(std::span<const double> values, Index width, char separator) {
  std::string text;
  std::array<char, 32> digits{};
  for (Index i = 0; i < std::ssize(values); ++i) {
    const std::string_view cell(
        digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), values[i]).ptr);
    text += std::isnan(values[i]) ? "NA" : cell;
    // With a point in every number, no reader need wonder whether 1.234 is in thousands.
    if (std::isfinite(values[i]) && cell.find_first_of(".e") == cell.npos) text += ".0";
    text += (i + 1) % width == 0 ? '\n' : separator;
  }
  return text;
}

}  // namespace kendall_ext::io
