#pragma once
#include "support/checks.hpp"
#include "support/random.hpp"

namespace kendall_ext {

inline void check_permutations(Index count, Index least) {
  if (count < least) fail("n_permutations must be at least ", least, ", got ", count, ".");
}

/// Counts the observed labelling as one of the permutations, which makes the test exact.
inline double permutation_pvalue(Index as_extreme, Index count) {
  return static_cast<double>(as_extreme + 1) / static_cast<double>(count + 1);
}

}  // namespace kendall_ext
