#pragma once
#include <algorithm>
#include <cmath>
#include <span>

namespace kendall_ext {

/// Replaces scores by probabilities, and returns the constant by which they exceeded their logs.
inline double softmax(std::span<double> row) {
  const double best = std::ranges::max(row);
  double total = 0;
  for (double& value : row) total += value = std::exp(value - best);
  for (double& value : row) value /= total;
  return best + std::log(total);
}

}  // namespace kendall_ext
