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

/// A TPS file as written: not scaled, and with its -1 codes.
struct TpsFile {
  Index m = 0;
  std::vector<Index> blocks;   ///< The number of landmarks, then of points on each curve.
  std::vector<double> coords;  ///< Row-major (n, sum of blocks, m).
  std::vector<double> scales;  ///< One for each specimen; NaN where it has none.
  std::vector<TpsField> fields;
  std::vector<double> outline_coords;  ///< Rows of m, outline after outline.
  std::vector<Index> outline_owners;   ///< The specimen of each outline.
  std::vector<Index> outline_sizes;
};

/// Memory follows the rows that are there, never a declared count.
/// @throws std::invalid_argument starting "line N: ", and naming the specimen.
[[nodiscard]] TpsFile scan_tps(std::string_view text, const Execution& execution);

}  // namespace kendall_ext::io
