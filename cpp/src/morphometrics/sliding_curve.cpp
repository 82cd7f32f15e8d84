#include "morphometrics/sliding_curve.hpp"

#include <algorithm>
#include <array>

#include "support/checks.hpp"

namespace kendall_ext {
namespace {

/// Neighbours keep at least this share of their first distance, so that they stay distinct.
constexpr double kLeastGap = 0.05;

/// The most neighbours on each side over which a curve is smoothed.
constexpr Index kWidestWindow = 64;

/// Isotonic regression, by pooling adjacent violators.
void make_increasing(std::span<double> values) {
  if (std::ranges::is_sorted(values)) return;
  struct Pool {
    double sum;
    Index count;
    [[nodiscard]] double mean() const { return sum / static_cast<double>(count); }
  };
  std::vector<Pool> pools;
  for (const double value : values) {
    Pool pool{value, 1};
    for (; !pools.empty() && pools.back().mean() > pool.mean(); pools.pop_back()) {
      pool = {pool.sum + pools.back().sum, pool.count + pools.back().count};
    }
    pools.push_back(pool);
  }
  auto next = values.begin();
  for (const Pool& pool : pools) next = std::fill_n(next, pool.count, pool.mean());
}

}  // namespace

SlidingCurve::SlidingCurve(const Chain& chain, std::span<const Point3> points, Index specimen)
    : ring_(chain.ring), arcs_(chain.n_sliders()), segments_(chain.n_sliders()) {
  const std::vector<Index>& landmarks = chain.landmarks;
  const Index last = std::ssize(landmarks) - 1;
  vertices_.resize(last + 1, {points[landmarks[0]], {}, 0});
  for (Index i = 1; i <= last; ++i) {
    const Point3 position = points[landmarks[i]];
    vertices_[i] = {
        position, {}, vertices_[i - 1].arc + norm(position - vertices_[i - 1].position)};
  }
  if (vertices_[last].arc < kCoincidentLandmarks) {
    fail_specimen("X", specimen, "has a curve of zero length, from landmark ",
                  Landmark{landmarks[0]}, " to landmark ", Landmark{landmarks[last]}, ".");
  }
  const auto gap = [&](Index i) { return vertices_[i + 1].arc - vertices_[i].arc; };
  const auto along = [&](Index i) {
    return (1 / gap(i)) * (vertices_[i + 1].position - vertices_[i].position);
  };
  for (Index i = 0; i < last; ++i) {
    if (gap(i) < kCoincidentLandmarks) {
      fail_specimen("X", specimen, "has landmarks ", Landmark{landmarks[i]}, " and ",
                    Landmark{landmarks[i + 1]}, ", neighbours on a curve, that coincide.");
    }
  }
  for (Index i = 1; i < last; ++i) {
    // The tangent of the parabola through three vertices.
    vertices_[i].tangent = unit(gap(i) * along(i - 1) + gap(i - 1) * along(i), along(i));
    arcs_[i - 1] = vertices_[i].arc;
    segments_[i - 1] = static_cast<int>(i);
  }
  smooth();
  if (ring_) {
    vertices_[0].smoothing = vertices_[last - 1].smoothing;
    vertices_[last].smoothing = vertices_[1].smoothing;
  }
  const auto mirrored = [](Point3 tangent, Point3 chord) {
    return 2 * dot(tangent, chord) * chord - tangent;
  };
  vertices_[0].tangent =
      ring_ ? vertices_[last - 1].tangent : mirrored(vertices_[1].tangent, along(0));
  vertices_[last].tangent =
      ring_ ? vertices_[1].tangent : mirrored(vertices_[last - 1].tangent, along(last - 1));
}

/// Fits a parabola to the neighbours of each slider's vertex, `window` on each side, and returns
/// the sum of squares by which the parabolas miss the vertices that they leave out.
double SlidingCurve::fit_parabolas(Index window, std::vector<Vertex>& fitted) const {
  const Index count = std::ssize(arcs_);
  double error = 0;
  for (Index i = 1; i <= count; ++i) {
    std::array<double, 5> sums{};  // Of the powers of the arc length.
    std::array<Point3, 3> moments{};
    const Index end = ring_ ? i + window : std::min(i + window, count + 1);
    for (Index j = ring_ ? i - window : std::max<Index>(i - window, 0); j <= end; ++j) {
      if (j == i) continue;
      const Index laps = !ring_ ? 0 : j < 1 ? -1 : j > count ? 1 : 0;
      const Vertex& other = vertices_[j - laps * count];
      const double t =
          other.arc + static_cast<double>(laps) * vertices_[count].arc - vertices_[i].arc;
      const Point3 d = other.position - vertices_[i].position;
      sums = {sums[0] + 1, sums[1] + t, sums[2] + t * t, sums[3] + t * t * t,
              sums[4] + t * t * t * t};
      moments = {moments[0] + d, moments[1] + t * d, moments[2] + t * t * d};
    }
    // Cramer's rule on the normal equations.
    const auto row = [&](int r) { return Point3{sums[r], sums[r + 1], sums[r + 2]}; };
    const auto coefficient = [&](Point3 cofactors, int r) {
      const Point3 w = (1 / dot(cofactors, row(r))) * cofactors;
      return w.x * moments[0] + w.y * moments[1] + w.z * moments[2];
    };
    const Point3 tangent = unit(coefficient(cross(row(2), row(0)), 1), vertices_[i].tangent);
    const Point3 miss = coefficient(cross(row(1), row(2)), 0);
    fitted[i].tangent = tangent;
    fitted[i].smoothing = miss - dot(miss, tangent) * tangent;
    error += squared(fitted[i].smoothing);
  }
  return error;
}

/// Where points are dense beside their digitising error, the polyline's corners are mostly noise,
/// which the bending energy would turn into long, random slides. So the window doubles for as long
/// as that lowers the leave-one-out error. Clean curves are left as they are.
void SlidingCurve::smooth() {
  const Index count = std::ssize(arcs_);
  const Index widest = std::min(kWidestWindow, (count - 1) / 2);
  if (widest < 4) return;
  std::vector<Vertex> fitted = vertices_;
  double least = fit_parabolas(2, fitted);
  for (Index window = 4; window <= widest; window *= 2) {
    const double error = fit_parabolas(window, fitted);
    if (!(error < least)) return;
    least = error;
    vertices_ = fitted;
  }
}

void SlidingCurve::move(std::span<double> slides) {
  // With the least gaps taken out of the arc lengths, these only have to increase.
  const Index count = std::ssize(arcs_);
  const auto gaps_before = [&](Index i) { return kLeastGap * vertices_[i + 1].arc; };
  for (Index i = 0; i < count; ++i) slides[i] = arcs_[i] += slides[i] - gaps_before(i);
  const double room = (1 - kLeastGap) * vertices_[ring_ ? count : count + 1].arc;
  // A ring is cut midway between its last slider and its first.
  const double low = ring_ ? (arcs_.front() + arcs_.back() - room) / 2 : 0;
  make_increasing(arcs_);
  for (Index i = 0; i < count; ++i) {
    const double allowed = std::clamp(arcs_[i], low, low + room);
    slides[i] -= allowed;
    arcs_[i] = allowed + gaps_before(i);
  }
}

void SlidingCurve::locate(bool smoothed, Point3* positions, Point3* tangents) {
  const Index count = std::ssize(arcs_);
  const double period = vertices_[count].arc;
  for (Index i = 0; i < count; ++i) {
    const double arc = ring_ ? arcs_[i] - period * std::floor(arcs_[i] / period) : arcs_[i];
    int& segment = segments_[i];
    while (segment > 0 && arc < vertices_[segment].arc) --segment;
    while (segment < count && arc > vertices_[segment + 1].arc) ++segment;
    const Vertex& a = vertices_[segment];
    const Vertex& b = vertices_[segment + 1];
    const double t = (arc - a.arc) / (b.arc - a.arc);
    positions[i] = a.position + t * (b.position - a.position);
    if (smoothed) positions[i] += a.smoothing + t * (b.smoothing - a.smoothing);
    tangents[i] = unit(a.tangent + t * (b.tangent - a.tangent), a.tangent);
  }
}

}  // namespace kendall_ext
