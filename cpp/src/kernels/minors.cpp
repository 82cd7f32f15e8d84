#include "kernels/minors.hpp"

#include <cmath>

namespace kendall_ext {
namespace {

// LU elimination with pivoting, shared between all choices that begin with the same rows: taking
// row i first eliminates its largest column from every later row, which leaves the minors of a
// matrix with one column less. Each determinant then costs about three flops for any m.
double* minors_from(double* columns, Index first, Index depth, Index m, double factor,
                    double* __restrict out) {
  if (m == 1) {
    for (Index i = first; i < depth; ++i) *out++ = factor * columns[i];
    return out;
  }
  double* reduced = columns + m * depth;
  for (Index i = first; i + m <= depth; ++i) {
    if (m == 2) {
      const double* y = columns + depth;
      const double a = factor * columns[i];
      const double b = factor * y[i];
      for (Index j = i + 1; j < depth; ++j) *out++ = a * y[j] - b * columns[j];
      continue;
    }
    Index p = 0;
    for (Index c = 1; c < m; ++c) {
      if (std::abs(columns[c * depth + i]) > std::abs(columns[p * depth + i])) p = c;
    }
    const double* pivot = columns + p * depth;
    for (Index c = 0; c < m - 1; ++c) {
      const double* from = columns + (c < p ? c : c + 1) * depth;
      const double ratio = pivot[i] == 0 ? 0 : from[i] / pivot[i];
      for (Index j = i + 1; j < depth; ++j) reduced[c * depth + j] = from[j] - ratio * pivot[j];
    }
    out = minors_from(reduced, i + 1, depth, m - 1, factor * (p % 2 ? -pivot[i] : pivot[i]), out);
  }
  return out;
}

}  // namespace

double* all_minors(double* columns, Index depth, Index m, double* out) {
  return minors_from(columns, 0, depth, m, 1.0, out);
}

}  // namespace kendall_ext
