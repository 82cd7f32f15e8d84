#pragma once
#include <span>
#include <vector>

#include "kendall_ext/execution.hpp"
#include "kendall_ext/views.hpp"

// Landmarks at equal arc lengths along the straight segments between a curve's points.

namespace kendall_ext {

/// Row-major (n_points, m) points on a curve, given as row-major (p, m). They start at its first
/// point. An open curve ends at the last; a closed one stops one step short of its start.
[[nodiscard]] std::vector<double> resample_curve(std::span<const double> points, Index m,
                                                 Index n_points, bool closed = false);

/// A non-owning view of closed outlines, each with its own number of points, start and direction.
struct OutlinesView {
  std::span<const double> points;  ///< Row-major (all points, m), one outline after another.
  std::span<const Index> lengths;  ///< The number of points of each.
  Index m = 0;
};

struct OutlineOptions {
  bool allow_reflection = false;  ///< Whether mirror images are one shape.
};

/// The Procrustes mean of outlines whose starts and directions are chosen to fit it, row-major
/// (96, m) and of unit size. It starts near where the first outline does, and runs the same way.
/// Of a large sample it uses 500 outlines.
[[nodiscard]] std::vector<double> mean_outline(OutlinesView outlines,
                                               const OutlineOptions& options = {},
                                               const Execution& execution = {});

/// Places n_points landmarks on each outline, from the start and in the direction that bring it
/// nearest to `mean` in Procrustes distance. The start may lie anywhere, also between points.
/// @param out row-major (n, n_points, m), in each outline's own pose and units.
void outline_landmarks(OutlinesView outlines, std::span<const double> mean, Index n_points,
                       std::span<double> out, const OutlineOptions& options = {},
                       const Execution& execution = {});

}  // namespace kendall_ext
