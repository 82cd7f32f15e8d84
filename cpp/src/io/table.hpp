#pragma once
#include <string>
#include <string_view>
#include <vector>

#include "kendall_ext/execution.hpp"
#include "kendall_ext/views.hpp"

// Delimited text. Cells are trimmed, quotes are honoured, and empty rows are skipped.

namespace kendall_ext::io {

struct Row {
  std::vector<std::string> cells;  ///< Empty at the end of the text.
  Index begin = 0;
  Index end = 0;
};

/// The first row at or after `offset` that has a filled cell.
[[nodiscard]] Row next_row(std::string_view text, Index offset, char separator);

struct TableLayout {
  Index offset = 0;  ///< Where the first row of data starts.
  char separator = ',';
  char decimal = 0;          ///< 0 takes the mark from the numbers; see Table::doubt.
  std::vector<Index> slots;  ///< Each column's place in a row of numbers, or -1 for text.
  Index least_cells = 0;     ///< A shorter row is an error.
};

/// Row i holds levels[codes[i]]. Levels are in order of first appearance.
struct TextColumn {
  std::vector<std::string> levels;
  std::vector<Index> codes;
};

struct Table {
  std::vector<double> numbers;  ///< Row-major, NaN for missing.
  std::vector<TextColumn> texts;
  std::vector<Index> offsets;  ///< Where each row starts.
  /// Empty, or why the decimal mark is unclear, starting "line N: ". The numbers may then be wrong.
  std::string doubt;
};

/// @throws std::invalid_argument starting "line N: ".
[[nodiscard]] Table scan_table(std::string_view text, const TableLayout& layout,
                               const Execution& execution);

}  // namespace kendall_ext::io
