#include "geometry/bridging.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

namespace kendall_ext {
namespace {

constexpr double kMissing = std::numeric_limits<double>::quiet_NaN();

bool is_present(const double* point, Index m) {
  return std::all_of(point, point + m, [](double x) { return std::abs(x) <= kLargestCoordinate; });
}

/// Replaces the missing ones among `count` points, which lie `stride` numbers apart, by linear
/// interpolation, and at the ends by the nearest. At least one must be present.
void interpolate(double* points, Index count, Index stride, Index m) {
  Index last = -1;
  for (Index next = 0; next <= count; ++next) {
    if (next < count && std::isnan(points[next * stride])) continue;
    const double* from = points + (last < 0 ? next : last) * stride;
    const double* to = points + (next == count ? last : next) * stride;
    for (Index t = last + 1; t < next; ++t) {
      const double share = static_cast<double>(t - last) / static_cast<double>(next - last);
      for (Index a = 0; a < m; ++a) points[t * stride + a] = from[a] + share * (to[a] - from[a]);
    }
    last = next;
  }
}

/// The clip's translation since its first frame. Each step is the mean over the landmarks that two
/// frames share, since a centroid would jump whenever a landmark is lost.
void find_track(ShapesView clip, double* track) {
  const Index m = clip.m;
  std::fill_n(track, m, 0.0);
  for (Index t = 1, last = 0; t < clip.n; ++t) {
    if (!is_detected(clip[t], clip.k, m)) {
      std::fill_n(track + t * m, m, kMissing);
      continue;
    }
    std::array<double, kMaxDim> step{};
    double shared = 0;
    for (Index i = 0; i < clip.k * m; i += m) {
      if (!is_present(clip[t] + i, m) || !is_present(clip[last] + i, m)) continue;
      for (Index a = 0; a < m; ++a) step[a] += clip[t][i + a] - clip[last][i + a];
      ++shared;
    }
    for (Index a = 0; a < m; ++a) {
      track[t * m + a] = track[last * m + a] + step[a] / std::max(shared, 1.0);
    }
    last = t;
  }
}

}  // namespace

bool is_detected(const double* frame, Index k, Index m) {
  const double* first = nullptr;
  for (const double* point = frame; point < frame + k * m; point += m) {
    if (!is_present(point, m)) continue;
    if (first == nullptr) first = point;
    if (!std::equal(point, point + m, first)) return true;
  }
  return false;
}

ShapesView bridge_gaps(ShapesView clip, double* filled, double* track, double* seen) {
  const Index m = clip.m;
  find_track(clip, track);
  const auto has = [&](Index t, Index j) {
    return !std::isnan(track[t * m]) && is_present(clip[t] + j * m, m);
  };
  Index kept = 0;
  for (Index j = 0; j < clip.k; ++j) {
    Index t = 0;
    while (t < clip.n && !has(t, j)) ++t;
    seen[j] = t < clip.n ? 1 : 0;
    kept += t < clip.n ? 1 : 0;
  }
  double* point = filled;
  for (Index t = 0; t < clip.n; ++t) {
    for (Index j = 0; j < clip.k; ++j) {
      if (seen[j] == 0) continue;
      const bool present = has(t, j);
      for (Index a = 0; a < m; ++a) {
        *point++ = present ? clip[t][j * m + a] - track[t * m + a] : kMissing;
      }
    }
  }
  for (Index j = 0; j < kept; ++j) interpolate(filled + j * m, clip.n, kept * m, m);
  interpolate(track, clip.n, m, m);
  point = filled;
  for (Index t = 0; t < clip.n; ++t) {
    for (Index j = 0; j < kept; ++j) {
      for (Index a = 0; a < m; ++a) *point++ += track[t * m + a];
    }
  }
  return {filled, clip.n, kept, m};
}

}  // namespace kendall_ext
