#include "screening/local_residuals.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include "linalg/small_products.hpp"

namespace kendall_ext {
namespace {

using Point = std::array<double, kMaxDim>;

constexpr Index kProbes = 24;  ///< Landmarks that measure how well residuals are predicted.
constexpr Index kAround = 6;   ///< The neighbours of a vertex in a regular mesh.

/// Shepard's inverse-square average of the residuals nearest to row `at`, without its own.
Point residual_near(Index at, const double* present, Index n_present, Index m,
                    const double* fitted) {
  std::array<std::pair<double, Index>, kAround> nearest;
  nearest.fill({std::numeric_limits<double>::infinity(), 0});
  for (Index j = 0; j < n_present; ++j) {
    double squared = 1e-24;  // Keeps the weight of a coincident landmark finite.
    for (Index c = 0; c < m; ++c) {
      const double step = fitted[j * m + c] - fitted[at * m + c];
      squared += step * step;
    }
    if (j == at || squared >= nearest.back().first) continue;
    Index slot = kAround - 1;
    for (; slot > 0 && nearest[slot - 1].first > squared; --slot) nearest[slot] = nearest[slot - 1];
    nearest[slot] = {squared, j};
  }
  Point sum{};
  double total = 0;
  for (const auto& [squared, j] : nearest) {
    for (Index c = 0; c < m; ++c) sum[c] += (present[j * m + c] - fitted[j * m + c]) / squared;
    total += 1 / squared;
  }
  rescale(1 / total, m, sum.data());
  return sum;
}

}  // namespace

void add_local_residuals(const double* present, Index n_present, Index n_missing, Index m,
                         double* fitted, Runner& runner) {
  if (n_present < kProbes) return;
  double products = 0;
  double squares = 0;
  for (Index probe = 0; probe < kProbes; ++probe) {
    const Index j = probe * n_present / kProbes;
    const Point guess = residual_near(j, present, n_present, m, fitted);
    for (Index c = 0; c < m; ++c) products += guess[c] * (present[j * m + c] - fitted[j * m + c]);
    squares += inner(guess.data(), guess.data(), m);
  }
  if (!(products > 0 && squares > 0)) return;
  const double slope = std::min(1.0, products / squares);
  for (Index j = n_present; j < n_present + n_missing; ++j) {
    add_scaled(slope, residual_near(j, present, n_present, m, fitted).data(), m, fitted + j * m);
    if ((j - n_present) % 64 == 63) runner.checkpoint();
  }
}

}  // namespace kendall_ext
