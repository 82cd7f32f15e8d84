#pragma once
#include "kendall_ext/views.hpp"

namespace kendall_ext {

/// Writes the determinants of all choices of m out of `depth` rows, in lexicographic order.
/// @param columns m columns of `depth` numbers, followed by room for m(m − 1)/2 more columns.
/// @return the end of the output.
double* all_minors(double* columns, Index depth, Index m, double* out);

}  // namespace kendall_ext
