#include "kendall_ext/outlines.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <utility>

#include "geometry/arc_length.hpp"
#include "geometry/shape_space.hpp"
#include "support/checks.hpp"

namespace kendall_ext {
namespace {

/// Outlines are compared at this many points, whatever the number of landmarks. That resolves
/// lobes, which decide the start, and keeps the search over all starts cheap.
constexpr Index kResolution = 96;
constexpr Index kMostForMean = 500;  ///< More would hardly move the mean.
constexpr int kMostRounds = 20;
constexpr double kLeastGain = 1e-3;  ///< The share of the sum of squares that is worth a round.
constexpr double kStartTolerance = 1e-6;  ///< In turns.
constexpr double kRounding = 1e-12;       ///< Of the sum of squares.
constexpr int kMostSteps = 40;            ///< Golden sections alone reach the tolerance in 20.
constexpr Index kMostRivals = 4;          ///< Local minima that are refined; a square has four.

/// A way round an outline, and the squared full Procrustes distance from the mean that it gives.
struct Route {
  double start = 0;
  bool reversed = false;
  double cost = std::numeric_limits<double>::infinity();
};

void sample(const ArcLength& curve, const Route& route, Index n_points, Index m, double* out) {
  curve.sample(n_points, route.start, out);
  for (Index a = 1, b = n_points - 1; route.reversed && a < b; ++a, --b) {
    std::swap_ranges(out + a * m, out + (a + 1) * m, out + b * m);
  }
}

/// The outlines of a view, checked.
class Outlines {
 public:
  explicit Outlines(OutlinesView view) : view_(view) {
    check_view({view.points.data(), n(), kResolution, view.m}, "X");
    Index total = 0;
    for (Index i = 0; i < n(); ++i) {
      const Index count = view.lengths[i];
      if (count < 3) fail_specimen("X", i, "has ", count, " points; an outline takes at least 3.");
      if (count > std::ssize(view.points) / view.m - total) fail("lengths exceed the points.");
      firsts_.push_back(total);
      total += count;
    }
    check_size(view.points.size(), total * view.m, "points");
  }

  [[nodiscard]] Index n() const { return std::ssize(view_.lengths); }

  /// The rough cost of matching one, for Runner.
  [[nodiscard]] double flops() const { return 5e4 * static_cast<double>(view_.m); }

  ArcLength operator[](Index i) const {
    ArcLength curve(&view_.points[firsts_[i] * view_.m], view_.lengths[i], view_.m, true);
    if (!curve.fault().empty()) fail_specimen("X", i, curve.fault());
    return curve;
  }

 private:
  OutlinesView view_;
  std::vector<Index> firsts_;
};

/// Finds the route of an outline that fits a mean best. It serves one thread.
class RouteSearch {
 public:
  /// @param mean a preshape of kResolution points.
  RouteSearch(const double* mean, Index m, Equivalence equivalence)
      : mean_(mean),
        m_(m),
        equivalence_(equivalence),
        points_(kResolution * m),
        twice_(2 * kResolution * m),
        cross_(kResolution * m * m),
        turns_(kResolution * m * m) {
    set_identity(m, identity_.data());
  }

  /// Writes the preshape that a route gives for specimen i.
  void preshape(Index i, const ArcLength& curve, const Route& route, double* out) {
    sample(curve, route, kResolution, m_, points_.data());
    try {
      Normalizer({points_.data(), 1, kResolution, m_}, "X", false)(0, out);
    } catch (const SpecimenError& error) {
      fail_specimen("X", i, error.reason());
    }
  }

  /// Tries every whole step in both directions, and refines the local minima that could win.
  Route best(Index i, const ArcLength& curve) {
    std::vector<Rival> rivals;
    for (const bool reversed : {false, true}) add_rivals(i, curve, reversed, rivals);
    std::ranges::sort(rivals, {}, &Rival::hope);
    Route found;
    for (Index r = 0; r < std::min(kMostRivals, std::ssize(rivals)); ++r) {
      if (rivals[r].hope >= found.cost) break;
      const Route route = refine(i, curve, rivals[r]);
      if (route.cost < found.cost) found = route;
    }
    return found;
  }

 private:
  /// Three routes in order of their starts, of which the middle one is the best.
  struct Rival {
    Route low;
    Route middle;
    Route high;
    double hope;  ///< A cost that refinement will hardly beat.
  };

  /// The costs of `count` windows on twice_, which are the preshape started 0, 1, … steps later.
  void costs(Index count, double* out) {
    const simd::Routines& simd = simd::routines();
    const Index square = m_ * m_;
    if (count == 1) {
      cross_product(twice_.data(), mean_, kResolution, m_, cross_.data());
    } else {
      // The windows overlap, so one product gives meanᵀ·window for all of them, side by side.
      const Index width = count * m_;
      simd.product(
          {m_, kResolution, width, mean_, 1, m_, twice_.data(), m_, 1, turns_.data(), width});
      for (Index p = 0; p < m_; ++p) {
        for (Index j = 0; j < width; ++j) cross_[j * m_ + p] = turns_[p * width + j];
      }
    }
    // The cosine is the inner product of windowᵀ·mean and the rotation that is nearest to it.
    simd.rotations({m_, m_, cross_.data(), square, identity_.data(), 0, count},
                   equivalence_.allow_reflection, turns_.data());
    for (Index s = 0; s < count; ++s) {
      const double cosine = inner(&cross_[s * square], &turns_[s * square], square);
      out[s] = 1 - cosine * cosine;
    }
  }

  void add_rivals(Index i, const ArcLength& curve, bool reversed, std::vector<Rival>& rivals) {
    preshape(i, curve, {0, reversed}, twice_.data());
    std::copy_n(twice_.begin(), kResolution * m_, twice_.begin() + kResolution * m_);
    std::array<double, kResolution> cost{};
    costs(kResolution, cost.data());
    const auto at = [&](Index s) {
      const double start = static_cast<double>(reversed ? -s : s) / kResolution;
      return Route{start, reversed, cost[(s + kResolution) % kResolution]};
    };
    for (Index s = 0; s < kResolution; ++s) {
      const Route low = at(reversed ? s + 1 : s - 1);
      const Route high = at(reversed ? s - 1 : s + 1);
      if (cost[s] > low.cost || cost[s] > high.cost) continue;
      // Half of the larger rise bounds the gain at a corner, and is four times a parabola's.
      rivals.push_back({low, at(s), high, cost[s] - (std::max(low.cost, high.cost) - cost[s]) / 2});
    }
  }

  /// Successive parabolic interpolation, with a golden section whenever that stalls (Brent 1973).
  Route refine(Index i, const ArcLength& curve, Rival rival) {
    auto& [low, middle, high, hope] = rival;
    double last = 1;
    double before_last = 1;
    for (int n_steps = 0; n_steps < kMostSteps; ++n_steps) {
      const double left = middle.start - low.start;
      const double right = high.start - middle.start;
      const double pull_right = right * (low.cost - middle.cost);
      const double pull_left = left * (high.cost - middle.cost);
      if (!(pull_left + pull_right > 0)) break;
      double step = (right * pull_right - left * pull_left) / (2 * (pull_left + pull_right));
      if (n_steps > 0 && std::abs(step) < kStartTolerance) break;
      if (std::abs(step) < kStartTolerance || std::abs(step) > before_last / 2) {
        step = (2 - std::numbers::phi) * (right > left ? right : -left);
      }
      before_last = std::exchange(last, std::abs(step));
      Route trial{middle.start + step, middle.reversed};
      preshape(i, curve, trial, twice_.data());
      costs(1, &trial.cost);
      if (trial.cost < middle.cost) {
        (step > 0 ? low : high) = std::exchange(middle, trial);
      } else {
        (step > 0 ? high : low) = trial;
      }
    }
    return middle;
  }

  const double* mean_;
  Index m_;
  Equivalence equivalence_;
  Square identity_{};
  std::vector<double> points_;
  std::vector<double> twice_;
  std::vector<double> cross_;
  std::vector<double> turns_;
};

}  // namespace

std::vector<double> mean_outline(OutlinesView view, const OutlineOptions& options,
                                 const Execution& execution) {
  const Outlines outlines(view);
  Runner runner(execution);
  runner.parallel_ranges(outlines.n(), 1e4, [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) static_cast<void>(outlines[i]);  // Checks it.
  });
  const ShapeSpace space{kResolution, view.m, equivalence_of(options)};
  const Index size = space.size();
  const Index used = std::min(outlines.n(), kMostForMean);
  std::vector<double> mean(size);
  RouteSearch(mean.data(), view.m, space.equivalence).preshape(0, outlines[0], {}, mean.data());

  // Sums the aligned preshapes, each weighted by its cosine, and then their costs.
  const auto add = [&](Index first, Index count, double* sums, double* shape) {
    RouteSearch search(mean.data(), view.m, space.equivalence);
    for (Index at = first; at < first + count; ++at) {
      const Index i = at * outlines.n() / used;
      const ArcLength curve = outlines[i];
      const Route route = search.best(i, curve);
      search.preshape(i, curve, route, shape);
      space.align(mean.data(), 0, shape, 1, shape);
      add_scaled(inner(shape, mean.data(), size), shape, size, sums);
      sums[size] += route.cost;
    }
  };
  double before = std::numeric_limits<double>::infinity();
  for (int round = 0; round < kMostRounds; ++round) {
    const std::vector<double> sums =
        sum_batches(used, outlines.flops(), size + 1, size, runner, add);
    std::copy_n(sums.begin(), size, mean.begin());
    rescale(1 / length(mean.data(), size), size, mean.data());
    if (sums[size] + kRounding >= (1 - kLeastGain) * std::exchange(before, sums[size])) break;
  }
  return mean;
}

void outline_landmarks(OutlinesView view, std::span<const double> mean, Index n_points,
                       std::span<double> out, const OutlineOptions& options,
                       const Execution& execution) {
  const Outlines outlines(view);
  if (n_points < 3) fail("n_points must be at least 3, got ", n_points, ".");
  check_size(mean.size(), kResolution * view.m, "mean");
  check_size(out.size(), outlines.n() * n_points * view.m, "out");
  std::vector<double> target(mean.size());
  Normalizer({mean.data(), 1, kResolution, view.m}, "mean", false)(0, target.data());
  Runner(execution).parallel_ranges(outlines.n(), outlines.flops(), [&](Index begin, Index end) {
    RouteSearch search(target.data(), view.m, equivalence_of(options));
    for (Index i = begin; i < end; ++i) {
      const ArcLength curve = outlines[i];
      sample(curve, search.best(i, curve), n_points, view.m, &out[i * n_points * view.m]);
    }
  });
}

}  // namespace kendall_ext
