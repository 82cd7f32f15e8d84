#include "geometry/handedness.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace kendall_ext {
namespace {

/// By Gaussian elimination with partial pivoting, which overwrites the row-major (m, m) matrix.
bool has_negative_determinant(double* matrix, Index m) {
  bool negative = false;
  for (Index column = 0; column < m; ++column) {
    double* top = matrix + column * m;
    double* best = top;
    for (double* row = top + m; row < matrix + m * m; row += m) {
      if (std::abs(row[column]) > std::abs(best[column])) best = row;
    }
    if (!(std::abs(best[column]) > 0)) return false;
    if (best != top) std::swap_ranges(top, top + m, best);
    negative ^= (best != top) != (top[column] < 0);
    for (double* row = top + m; row < matrix + m * m; row += m) {
      const double factor = row[column] / top[column];
      for (Index a = column; a < m; ++a) row[a] -= factor * top[a];
    }
  }
  return negative;
}

}  // namespace

void match_handedness(const double* target, Index k, Index m, double* shape) {
  std::array<double, kMaxDim> centroid{};
  double count = 0;
  for (const double* point = shape; point < shape + k * m; point += m) {
    if (std::isnan(*point)) continue;
    for (Index a = 0; a < m; ++a) centroid[a] += point[a];
    ++count;
  }
  for (Index a = 0; a < m; ++a) centroid[a] /= count;
  std::array<double, kMaxDim * kMaxDim> cross{};
  for (Index i = 0; i < k * m; i += m) {
    if (std::isnan(shape[i])) continue;
    for (Index a = 0; a < m; ++a) {
      for (Index b = 0; b < m; ++b)
        cross[a * m + b] += target[i + a] * (shape[i + b] - centroid[b]);
    }
  }
  if (!has_negative_determinant(cross.data(), m)) return;
  for (Index i = 0; i < k * m; i += m) shape[i] = 2 * centroid[0] - shape[i];
}

}  // namespace kendall_ext
