#pragma once
#include <string>
#include <string_view>
#include <vector>

#include "kendall_ext/execution.hpp"
#include "kendall_ext/views.hpp"

namespace kendall_ext::io {

/// One KEY= of a TPS file, with a value for every specimen (empty where it has none).
struct TpsField {
  std::string key;   ///< In lower case. The text after the count of LM= has the key "lm".
  std::string name;  ///< As first spelled.
  std::vector<std::string> values;
};

/// The POINTS= blocks of all specimens, in file order. Their sizes may differ.
struct TpsTraces {
  std::vector<double> points;  ///< Rows of m, block after block.
  std::vector<Index> owners;   ///< The specimen of each block.
  std::vector<Index> sizes;
};

/// A TPS file as written: not scaled, and with its -1 codes.
struct TpsFile {
  Index k = 0;
  Index m = 0;
  std::vector<double> coords;  ///< Row-major (n, k, m).
  std::vector<double> scales;  ///< One for each specimen; NaN where it has none.
  std::vector<TpsField> fields;
  TpsTraces curves;
  TpsTraces outlines;
};

/// Memory follows the rows that are there, never a declared count.
/// @throws std::invalid_argument starting "line N: ", and naming the specimen.
[[nodiscard]] TpsFile scan_tps(std::string_view text, const Execution& execution);

}  // namespace kendall_ext::io
