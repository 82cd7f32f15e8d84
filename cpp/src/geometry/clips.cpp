#include "kendall_ext/clips.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <vector>

#include "geometry/bridging.hpp"
#include "geometry/handedness.hpp"
#include "support/checks.hpp"
#include "support/parallel.hpp"

namespace kendall_ext {
namespace {

constexpr double kMissing = std::numeric_limits<double>::quiet_NaN();

/// The parts of the caller's scratch.
struct Scratch {
  Scratch(double* data, ShapesView clip)
      : centroids(data),
        positions(centroids + clip.n * clip.m),
        mean_pose(positions + clip.n),
        seen(mean_pose + clip.k * clip.m),
        reach(seen + clip.k),
        bridged(reach + clip.k) {}

  double* centroids;  // (frames, m)
  double* positions;  // (frames): the time or the path up to each frame.
  double* mean_pose;  // (k, m)
  double* seen;       // (k)
  double* reach;      // (k): the largest squared distance of each landmark from its start.
  double* bridged;    // (frames, k, m)
};

/// Stacks a clip without gaps. kDim is its m, or 0 for any. Sums are kept for each axis apart, so
/// that their additions overlap.
template <Index kDim>
class Stacker {
 public:
  Stacker(ShapesView clip, const StackOptions& options, const Scratch& scratch)
      : clip_(clip), options_(options), scratch_(scratch) {}

  /// Finds the frames' centroids. False if a coordinate is missing.
  [[nodiscard]] bool find_centroids() const {
    for (Index t = 0; t < clip_.n; ++t) {
      const double* frame = clip_[t];
      Point sum{};
      each_coordinate([&](Index i, Index a) { sum[a] += frame[i]; });
      for (Index a = 0; a < m(); ++a) {
        const double mean = sum[a] / static_cast<double>(clip_.k);
        if (!(std::abs(mean) <= kLargestCoordinate)) return false;
        scratch_.centroids[t * m() + a] = mean;
      }
    }
    return true;
  }

  /// Writes (n_frames, k, m) after `find_centroids`, and returns the motion.
  double stack(double* out) const {
    double extent = std::numeric_limits<double>::min();
    each_coordinate([&](Index i, Index a) {
      extent = std::max(extent, std::abs(clip_[0][i] - scratch_.centroids[a]));
    });
    const double per_unit = 1 / extent;  // So that squares neither overflow nor vanish.
    if (options_.spacing == Spacing::kTime || !measure_path(per_unit)) {
      for (Index t = 0; t < clip_.n; ++t) scratch_.positions[t] = static_cast<double>(t);
    }
    const double sizes = resample(per_unit, out);
    const double motion = std::sqrt(deviations(per_unit, out) / sizes);
    if (motion > 0) {
      amplify(options_.gain * std::pow(motion / options_.typical_motion, options_.exponent - 1),
              out);
    }
    return motion;
  }

 private:
  using Point = std::array<double, kDim == 0 ? kMaxDim : kDim>;

  [[nodiscard]] Index m() const { return kDim == 0 ? clip_.m : kDim; }
  [[nodiscard]] Index width() const { return clip_.k * m(); }
  [[nodiscard]] const double* centroid(Index t) const { return scratch_.centroids + t * m(); }

  /// Calls visit(position in a frame, axis).
  template <class Visit>
  void each_coordinate(const Visit& visit) const {
    for (Index j = 0; j < clip_.k; ++j) {
      for (Index a = 0; a < m(); ++a) visit(j * m() + a, a);
    }
  }

  [[nodiscard]] double total(const Point& sums) const {
    double sum = 0;
    for (Index a = 0; a < m(); ++a) sum += sums[a];
    return sum;
  }

  /// Calls visit(landmark, its squared step) for the step between two frames.
  template <class Visit>
  void each_step(Index first, Index second, double per_unit, const Visit& visit) const {
    const double *from = clip_[first], *to = clip_[second];
    Point removed{};
    for (Index a = 0; a < m(); ++a) {
      removed[a] = (1 - options_.travel) * (centroid(second)[a] - centroid(first)[a]);
    }
    for (Index j = 0; j < clip_.k; ++j, from += m(), to += m()) {
      double squares = 0;
      for (Index a = 0; a < m(); ++a) {
        const double step = (to[a] - from[a] - removed[a]) * per_unit;
        squares += step * step;
      }
      visit(j, squares);
    }
  }

  /// Writes the path up to each frame. False if nothing moves.
  [[nodiscard]] bool measure_path(double per_unit) const {
    double* reach = scratch_.reach;
    std::fill_n(reach, clip_.k, 0.0);
    for (Index t = 1; t < clip_.n; ++t) {
      each_step(0, t, per_unit, [&](Index j, double away) { reach[j] = std::max(reach[j], away); });
    }
    double path = scratch_.positions[0] = 0;
    for (Index t = 1; t < clip_.n; ++t) {
      double sum = 0;
      each_step(t - 1, t, per_unit,
                [&](Index j, double step) { sum += reach[j] * reach[j] * step; });
      scratch_.positions[t] = path += std::sqrt(sum);
    }
    return path > 0 && std::isfinite(path);
  }

  /// Writes frames at equal steps of the positions, and their mean pose. Returns the sum of their
  /// squared centroid sizes.
  double resample(double per_unit, double* out) const {
    const double* positions = scratch_.positions;
    const Index last = clip_.n - 1;
    const double weight = 1 / static_cast<double>(options_.n_frames);
    Point middle{}, squares{};
    for (Index t = 0; t <= last; ++t) {
      for (Index a = 0; a < m(); ++a) middle[a] += centroid(t)[a] / static_cast<double>(clip_.n);
    }
    double* mean = scratch_.mean_pose;
    std::fill_n(mean, width(), 0.0);
    for (Index f = 0, t = 0; f < options_.n_frames; ++f, out += width()) {
      const double target =
          positions[last] * (static_cast<double>(f) / static_cast<double>(options_.n_frames - 1));
      while (t + 1 < last && positions[t + 1] < target) ++t;
      const Index next = std::min(t + 1, last);
      const double step = positions[next] - positions[t];
      const double share = step > 0 ? (target - positions[t]) / step : 0;
      Point centre{}, removed{};
      for (Index a = 0; a < m(); ++a) {
        centre[a] = centroid(t)[a] + share * (centroid(next)[a] - centroid(t)[a]);
        removed[a] = (1 - options_.travel) * (centre[a] - middle[a]);
      }
      const double *from = clip_[t], *to = clip_[next];
      each_coordinate([&](Index i, Index a) {
        const double x = from[i] + share * (to[i] - from[i]);
        const double offset = (x - centre[a]) * per_unit;
        squares[a] += offset * offset;
        out[i] = x - removed[a];
      });
      for (Index i = 0; i < width(); ++i) mean[i] += weight * out[i];
    }
    return total(squares);
  }

  /// The frames' summed squared distances from the mean pose.
  [[nodiscard]] double deviations(double per_unit, const double* frames) const {
    Point squares{};
    for (Index f = 0; f < options_.n_frames; ++f, frames += width()) {
      each_coordinate([&](Index i, Index a) {
        const double deviation = (frames[i] - scratch_.mean_pose[i]) * per_unit;
        squares[a] += deviation * deviation;
      });
    }
    return total(squares);
  }

  void amplify(double factor, double* frames) const {
    if (factor == 1) return;
    const double* mean = scratch_.mean_pose;
    for (Index f = 0; f < options_.n_frames; ++f, frames += width()) {
      for (Index i = 0; i < width(); ++i) frames[i] = mean[i] + factor * (frames[i] - mean[i]);
    }
  }

  ShapesView clip_;
  const StackOptions& options_;
  Scratch scratch_;
};

/// Spreads frames of the `kept` landmarks that were seen over all k, in place, with NaN between.
void restore_unseen(const double* seen, Index kept, Index k, Index m, std::span<double> frames) {
  Index from = std::ssize(frames) / k * kept;
  for (Index to = std::ssize(frames) - 1; to >= 0; --to) {
    frames[to] = seen[to / m % k] == 0 ? kMissing : frames[--from];
  }
}

/// Stacks a clip whose first and last frames are detected.
template <Index kDim>
StackSummary stack_trimmed(ShapesView clip, Index detected, const StackOptions& options,
                           const Scratch& scratch, std::span<double> out) {
  const Stacker<kDim> whole(clip, options, scratch);
  if (detected == clip.n && whole.find_centroids()) return {detected, whole.stack(out.data())};
  const ShapesView bridged = bridge_gaps(clip, scratch.bridged, scratch.centroids, scratch.seen);
  const Stacker<kDim> stacker(bridged, options, scratch);
  if (!stacker.find_centroids()) {
    std::ranges::fill(out, kMissing);
    return {detected, kMissing, true};
  }
  const double motion = stacker.stack(out.data());
  if (bridged.k < clip.k) restore_unseen(scratch.seen, bridged.k, clip.k, clip.m, out);
  return {detected, motion, true};
}

void refuse_infinity(ShapesView clip, Index index) {
  const double* end = clip[clip.n];
  const double* found =
      std::find_if(clip.data, end, [](double x) { return std::abs(x) > kLargestCoordinate; });
  if (found == end) return;
  const Index point = (found - clip.data) / clip.m;
  fail_specimen("X", index, "is a clip with infinity at landmark ", Landmark{point % clip.k}, ".");
}

}  // namespace

void check_stack_options(const StackOptions& options) {
  if (options.n_frames < 2) fail("n_frames must be at least 2, got ", options.n_frames, ".");
  check_non_negative(options.travel, "travel");
  check_positive(options.gain, "gain");
  if (!(options.exponent > 0 && options.exponent <= 1)) {
    fail("exponent must be above 0 and at most 1, got ", options.exponent, ".");
  }
  check_positive(options.typical_motion, "typical_motion");
}

Index stack_scratch_size(Index frames, Index k, Index m) {
  return frames * (k * m + m + 1) + k * (m + 2);
}

StackSummary stack_clip(ShapesView clip, const StackOptions& options, std::span<double> scratch,
                        std::span<double> out) {
  check_stack_options(options);
  check_view({out.data(), options.n_frames, clip.k, clip.m}, "clip");
  check_size(out.size(), options.n_frames * clip.k * clip.m, "out");
  if (const Index needed = stack_scratch_size(clip.n, clip.k, clip.m);
      std::ssize(scratch) < needed) {
    fail("scratch holds ", scratch.size(), " numbers, but the clip needs ", needed, ".");
  }
  Index detected = 0, first = 0, last = 0;
  for (Index t = 0; t < clip.n; ++t) {
    if (!is_detected(clip[t], clip.k, clip.m)) continue;
    if (detected++ == 0) first = t;
    last = t;
  }
  if (detected == 0) {
    std::ranges::fill(out, kMissing);
    return {};
  }
  clip = clip.slice(first, last - first + 1);
  const auto stack = clip.m == 2   ? stack_trimmed<2>
                     : clip.m == 3 ? stack_trimmed<3>
                                   : stack_trimmed<0>;
  const StackSummary summary = stack(clip, detected, options, Scratch(scratch.data(), clip), out);
  if (!options.mirror_target.empty()) {
    check_size(options.mirror_target.size(), std::ssize(out), "mirror_target");
    match_handedness(options.mirror_target.data(), options.n_frames * clip.k, clip.m, out.data());
  }
  return summary;
}

void stack_clips(std::span<const ShapesView> clips, const StackOptions& options,
                 std::span<double> out, std::span<double> motions, const Execution& execution) {
  check_stack_options(options);
  const Index n = std::ssize(clips);
  if (n == 0) fail("X holds no clips.");
  const Index k = clips[0].k, m = clips[0].m, width = options.n_frames * k * m;
  check_view({out.data(), n, k, m}, "X");
  check_size(out.size(), n * width, "out");
  if (!motions.empty()) check_size(motions.size(), n, "motions");
  double frames = 0;
  for (Index i = 0; i < n; ++i) {
    if (clips[i].k != k || clips[i].m != m) {
      fail_specimen("X", i, "is a clip of ", clips[i].k, " landmarks in ", clips[i].m,
                    " dimensions, but the first has ", k, " in ", m, ".");
    }
    frames += static_cast<double>(clips[i].n + options.n_frames);
  }
  Runner runner(execution);
  const double flops = 10 * frames / static_cast<double>(n) * static_cast<double>(k * m);
  runner.parallel_ranges(n, flops, [&](Index begin, Index end) {
    std::vector<double> scratch;
    for (Index i = begin; i < end; ++i) {
      scratch.resize(std::max(std::ssize(scratch), stack_scratch_size(clips[i].n, k, m)));
      const StackSummary summary =
          stack_clip(clips[i], options, scratch, out.subspan(i * width, width));
      if (summary.bridged || summary.detected_frames < clips[i].n) refuse_infinity(clips[i], i);
      if (summary.detected_frames == 0) {
        fail_specimen("X", i, "is a clip without a detection in any frame.");
      }
      if (!std::isfinite(summary.motion)) {
        fail_specimen("X", i, "is a clip whose frames differ too much in size to be stacked.");
      }
      if (!motions.empty()) motions[i] = summary.motion;
    }
    runner.advance(static_cast<double>(end - begin) / static_cast<double>(n));
  });
}

}  // namespace kendall_ext
