#include "geometry/arc_length.hpp"

#include <algorithm>
#include <cmath>

#include "kendall_ext/execution.hpp"
#include "kendall_ext/outlines.hpp"
#include "support/checks.hpp"

namespace kendall_ext {

ArcLength::ArcLength(const double* points, Index count, Index m, bool closed)
    : points_(points), count_(count), m_(m), closed_(closed), arc_(count + (closed ? 1 : 0)) {
  double largest = 0;
  for (Index j = 0; j < count * m; ++j) {
    if (!std::isfinite(points[j])) {
      fault_ = joined("has ", std::isnan(points[j]) ? "NaN" : "infinity", " at point ", j / m, ".");
      return;
    }
    largest = std::max(largest, std::abs(points[j]));
  }
  // Scaling by a power of two is exact, and keeps squares from overflowing or vanishing.
  const double scale = std::ldexp(1.0, -std::clamp(std::ilogb(largest), -1000, 1000));
  for (Index j = 1; j < std::ssize(arc_); ++j) {
    const double* from = points + (j - 1) * m;
    const double* to = j < count ? from + m : points;
    double squared = 0;
    for (Index c = 0; c < m; ++c) {
      const double step = scale * to[c] - scale * from[c];
      squared += step * step;
    }
    arc_[j] = arc_[j - 1] + std::sqrt(squared);
  }
  const double total = arc_.back();
  if (total == 0) {
    fault_ = "has no length: all its points coincide.";
    return;
  }
  for (double& position : arc_) position /= total;
}

void ArcLength::sample(Index n_points, double start, double* out) const {
  const double step = 1 / static_cast<double>(closed_ ? n_points : n_points - 1);
  const Index last = std::ssize(arc_) - 2;
  start -= std::floor(start);
  Index segment = std::upper_bound(arc_.begin(), arc_.end() - 1, start) - arc_.begin() - 1;
  for (Index j = 0; j < n_points; ++j, out += m_) {
    if (!closed_ && j == n_points - 1) {
      std::copy_n(points_ + (count_ - 1) * m_, m_, out);
      return;
    }
    double position = start + static_cast<double>(j) * step;
    if (position >= 1) position -= 1;
    if (position < arc_[segment]) segment = 0;
    while (segment < last && arc_[segment + 1] <= position) ++segment;
    const double half = 0.5 * (position - arc_[segment]) / (arc_[segment + 1] - arc_[segment]);
    const double* from = points_ + segment * m_;
    const double* to = segment + 1 < count_ ? from + m_ : points_;
    for (Index c = 0; c < m_; ++c) {
      const double move = half * to[c] - half * from[c];  // A whole move could overflow.
      out[c] = (from[c] + move) + move;
    }
  }
}

std::vector<double> resample_curve(std::span<const double> points, Index m, Index n_points,
                                   bool closed) {
  if (m < 1 || std::ssize(points) % m != 0 || std::ssize(points) < 2 * m) {
    fail("points must be (p, m) with at least 2 points.");
  }
  if (n_points < (closed ? 3 : 2)) {
    fail("n_points must be at least ", closed ? 3 : 2, ", got ", n_points, ".");
  }
  require_memory(8.0 * static_cast<double>(n_points) * static_cast<double>(m),
                 "The resampled curve");
  const ArcLength curve(points.data(), std::ssize(points) / m, m, closed);
  if (!curve.fault().empty()) fail("points: the curve ", curve.fault());
  std::vector<double> out(n_points * m);
  curve.sample(n_points, 0, out.data());
  return out;
}

}  // namespace kendall_ext
