#include "io/table.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <stdexcept>

#include "io/column_builder.hpp"
#include "io/text.hpp"
#include "support/checks.hpp"
#include "support/memory.hpp"
#include "support/parallel.hpp"

namespace kendall_ext::io {
namespace {

constexpr Index kPartBytes = 524288;
constexpr Index kNowhere = std::numeric_limits<Index>::max();

/// Walks through the cells of delimited text.
class Cursor {
 public:
  Cursor(std::string_view text, Index offset, char separator)
      : begin_(text.data()),
        next_(begin_ + std::clamp<Index>(offset, 0, std::ssize(text))),
        end_(begin_ + text.size()),
        separator_(separator) {}

  [[nodiscard]] Index offset() const { return next_ - begin_; }

  /// Moves to the next row that has a filled cell. False at the end of the text.
  bool find_row() {
    for (const char* p = next_; p != end_; ++p) {
      if (is_line_end(*p)) {
        next_ = p + 1;
      } else if (*p == '"' && p + 1 != end_ && p[1] == '"' && ends_cell(p + 2)) {
        ++p;
      } else if (*p != separator_ && !is_blank(*p)) {
        return true;
      }
    }
    next_ = end_;
    return false;
  }

  /// Moves from the end of a cell to the next. False at the end of the row.
  bool next_cell() {
    if (next_ == end_ || *next_ != separator_) return false;
    ++next_;
    return true;
  }

  /// Takes the cell only if it is nothing but an ordinary number.
  bool take_plain(double& value, bool allow_point) {
    const char* stop = plain_number(next_, end_, value);
    if (stop == nullptr || !ends_cell(stop)) return false;
    if (!allow_point && std::find(next_, stop, '.') != stop) return false;
    next_ = stop;
    return true;
  }

  /// The view lasts until the next call.
  std::string_view take() {
    while (next_ != end_ && *next_ == ' ') ++next_;
    if (next_ != end_ && *next_ == '"' && take_quoted()) return trim(unquoted_);
    const char* start = next_;
    const char* stop = start;
    while (!ends_cell(stop)) ++stop;
    next_ = stop;
    const auto is_visible = [](char c) { return c > ' ' && c <= '~'; };
    if (start != stop && is_visible(*start) && is_visible(stop[-1])) return {start, stop};
    return trim({start, stop});
  }

 private:
  [[nodiscard]] bool ends_cell(const char* p) const {
    return p == end_ || *p == separator_ || is_line_end(*p);
  }

  /// A quote that does not close at the end of a cell is an ordinary character.
  bool take_quoted() {
    unquoted_.clear();
    for (const char* p = next_ + 1; p != end_; ++p) {
      const bool is_quote = *p == '"';
      if (is_quote) ++p;
      if (is_quote && (p == end_ || *p != '"')) {
        while (!ends_cell(p) && is_blank(*p)) ++p;
        if (!ends_cell(p)) return false;
        next_ = p;
        return true;
      }
      unquoted_ += *p;
    }
    return false;
  }

  const char* begin_;
  const char* next_;
  const char* end_;
  char separator_;
  std::string unquoted_;
};

/// What the numbers so far say about the decimal mark. Element 0 is the point, 1 the comma.
struct Marks {
  std::array<Index, 2> first = {kNowhere, kNowhere};  ///< The offset of its first use.
  std::array<bool, 2> certain = {false, false};       ///< Some use cannot mean thousands.
  bool whole_numbers = false;

  void add(const Number& number, Index offset) {
    if (number.mark == 0) {
      whole_numbers = whole_numbers || std::abs(number.value) > 0;
      return;
    }
    const bool comma = number.mark == ',';
    first[comma] = std::min(first[comma], offset);
    certain[comma] = certain[comma] || !number.grouped;
  }

  void add(const Marks& other) {
    for (const int i : {0, 1}) {
      first[i] = std::min(first[i], other.first[i]);
      certain[i] = certain[i] || other.certain[i];
    }
    whole_numbers = whole_numbers || other.whole_numbers;
  }

  [[nodiscard]] std::string doubt(std::string_view text, char separator) const {
    const auto describe = [&](Index offset, const char* problem) {
      return "line " + std::to_string(line_at(text, offset)) + ": " +
             excerpt(Cursor(text, offset, separator).take()) + problem;
    };
    if (first[0] != kNowhere && first[1] != kNowhere) {
      return describe(std::max(first[0], first[1]),
                      " has another decimal mark than the numbers before it");
    }
    // 1,234 beside 987. Programs that put points between thousands put no commas or spaces
    // between cells.
    const bool point_may_group = separator != ',' && separator != ' ';
    for (const int i : {0, 1}) {
      if (first[i] != kNowhere && !certain[i] && whole_numbers && (i == 1 || point_may_group)) {
        return describe(first[i], " may have a decimal mark or a thousands separator");
      }
    }
    return {};
  }
};

/// The rows that start in one stretch of the text.
struct Part {
  Index begin = 0;
  Index end = -1;  ///< Where the next row starts; -1 until the part is read.
  std::vector<double> numbers;
  std::vector<ColumnBuilder> texts;
  std::vector<Index> offsets;
  Marks marks;
};

class TableScanner {
 public:
  TableScanner(std::string_view text, const TableLayout& layout, const Execution& execution)
      : text_(text),
        layout_(layout),
        n_texts_(std::ranges::count(layout.slots, -1)),
        n_numbers_(std::ssize(layout.slots) - n_texts_),
        runner_(execution) {
    for (const Index slot : layout.slots) {
      if (slot < -1 || slot >= n_numbers_) fail("slots must be -1 or a place among the numbers.");
    }
  }

  /// Parts are read in parallel on the guess that a line end is not inside quotes. The serial pass
  /// reads again any part that failed, or that did not start where the one before it ended.
  Table scan() {
    std::vector<Index> cuts = {layout_.offset};
    do {
      const std::size_t cut = text_.find_first_of("\r\n", cuts.back() + kPartBytes);
      cuts.push_back(static_cast<Index>(std::min(cut, text_.size())));
    } while (cuts.back() < std::ssize(text_));

    // A few at a time, so that the next parts reuse the memory of these.
    const Index n_parts = std::ssize(cuts) - 1;
    const Index wave = Index{8} * runner_.n_threads();
    Part whole;
    for (Index first = 0; first < n_parts; first += wave) {
      std::vector<Part> parts(std::min(wave, n_parts - first));
      runner_.parallel_for(std::ssize(parts), 20.0 * kPartBytes, [&](Index i, int) {
        try {
          parts[i] = read_part(cuts[first + i], cuts[first + i + 1]);
        } catch (const std::invalid_argument&) {
          parts[i].end = -1;
        }
      });
      for (Index i = 0; i < std::ssize(parts); ++i) {
        const bool follows = first + i > 0;
        if (parts[i].end < 0 || (follows && parts[i].begin != whole.end)) {
          runner_.checkpoint();
          parts[i] = read_part(follows ? whole.end : cuts[0], cuts[first + i + 1]);
        }
        whole.end = parts[i].end;
        whole.marks.add(parts[i].marks);
      }
      if (n_parts == 1) {
        whole = std::move(parts[0]);
      } else {
        append(parts, whole);
      }
    }
    Table table{std::move(whole.numbers), {}, std::move(whole.offsets), {}};
    if (layout_.decimal == 0) table.doubt = whole.marks.doubt(text_, layout_.separator);
    for (ColumnBuilder& text : whole.texts) table.texts.push_back(std::move(text.column));
    return table;
  }

 private:
  [[nodiscard]] Part read_part(Index begin, Index end) const {
    Cursor cursor(text_, begin, layout_.separator);
    Part part;
    part.texts.resize(n_texts_);
    if (n_numbers_ > 0) part.numbers.reserve(std::max<Index>(end - begin, 0) / 8);
    cursor.find_row();
    part.begin = cursor.offset();
    while (cursor.find_row() && cursor.offset() < end) {
      if (!skip_comment(cursor)) read_row(cursor, part);
    }
    part.end = cursor.offset();
    return part;
  }

  /// A comment starts with # and is too short for a row, since an id may start with # too.
  bool skip_comment(Cursor& cursor) const {
    if (text_[cursor.offset()] != '#') return false;
    Cursor probe = cursor;
    Index cells = 0;
    Index filled = 0;
    do {
      ++cells;
      filled += !probe.take().empty();
    } while (probe.next_cell());
    if (filled > 1 && 2 * cells > layout_.least_cells) return false;
    cursor = std::move(probe);
    return true;
  }

  void read_row(Cursor& cursor, Part& part) const {
    const Index start = cursor.offset();
    part.offsets.push_back(start);
    part.numbers.resize(part.numbers.size() + n_numbers_);
    double* row = part.numbers.data() + part.numbers.size() - n_numbers_;
    auto column = part.texts.begin();
    Index cells = 0;
    bool more = true;
    for (const Index slot : layout_.slots) {
      if (!more && (slot >= 0 || cells < layout_.least_cells)) refuse_width(start);
      if (slot < 0) {
        (column++)->add(more ? cursor.take() : "");
      } else if (cursor.take_plain(row[slot], part.marks.certain[0])) {
        // Once the point is certain, whole numbers no longer matter.
        part.marks.whole_numbers |= row[slot] != 0;
      } else {
        const Index offset = cursor.offset();
        const std::string_view cell = cursor.take();
        const auto number = parse_number(cell, layout_.decimal);
        if (!number) {
          fail("line ", line_at(text_, offset), ": ", excerpt(cell), " in column ", cells + 1,
               " is not a number; correct it, or leave the cell empty if it is missing.");
        }
        part.marks.add(*number, offset);
        row[slot] = number->value;
      }
      ++cells;
      more = more && cursor.next_cell();
    }
    for (; more; more = cursor.next_cell()) {
      if (!cursor.take().empty()) refuse_width(start);
    }
  }

  [[noreturn]] void refuse_width(Index start) const {
    const auto cells = next_row(text_, start, layout_.separator).cells;
    fail("line ", line_at(text_, start), ": the row that starts with ", excerpt(cells[0]), " has ",
         cells.size(), " cells, but the table has ", layout_.slots.size(),
         " columns; give it one cell for each, in quotes if it holds the separator.");
  }

  /// Adds the parts to `whole`, whose `end` is already theirs.
  void append(const std::vector<Part>& parts, Part& whole) {
    std::size_t n_rows = whole.offsets.size();
    for (const Part& part : parts) n_rows += part.offsets.size();
    // Room for the rest of the text at the same density, but never for many more than are seen.
    const double expected =
        1.1 * static_cast<double>(text_.size()) / static_cast<double>(whole.end);
    const auto make_room = [&](auto& values, std::size_t width) {
      if (values.capacity() >= n_rows * width) return;
      const auto room = std::clamp(expected, 1.5, 32.0) * static_cast<double>(n_rows * width);
      reserve_large(values, static_cast<std::size_t>(room));
    };
    whole.texts.resize(n_texts_);
    // One task for the numbers, and one for each text column.
    runner_.parallel_for(n_texts_ + 1, 20.0 * kPartBytes, [&](Index task, int) {
      if (task == 0) {
        make_room(whole.numbers, n_numbers_);
        make_room(whole.offsets, 1);
        for (const Part& part : parts) {
          whole.numbers.insert(whole.numbers.end(), part.numbers.begin(), part.numbers.end());
          whole.offsets.insert(whole.offsets.end(), part.offsets.begin(), part.offsets.end());
        }
        return;
      }
      ColumnBuilder& joined = whole.texts[task - 1];
      make_room(joined.column.codes, 1);
      std::size_t n_levels = joined.column.levels.size();
      for (const Part& part : parts) n_levels += part.texts[task - 1].column.levels.size();
      joined.reserve(n_levels);
      for (const Part& part : parts) joined.append(part.texts[task - 1]);
    });
  }

  std::string_view text_;
  const TableLayout& layout_;
  Index n_texts_;
  Index n_numbers_;
  Runner runner_;
};

}  // namespace

Row next_row(std::string_view text, Index offset, char separator) {
  Cursor cursor(text, offset, separator);
  Row row;
  const bool found = cursor.find_row();
  row.begin = cursor.offset();
  for (bool more = found; more; more = cursor.next_cell()) row.cells.emplace_back(cursor.take());
  row.end = cursor.offset();
  return row;
}

Table scan_table(std::string_view text, const TableLayout& layout, const Execution& execution) {
  return TableScanner(text, layout, execution).scan();
}

}  // namespace kendall_ext::io
