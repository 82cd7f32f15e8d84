#include <algorithm>
#include <cmath>
#include <numeric>

#include "geometry/mirror.hpp"
#include "geometry/shape_space.hpp"
#include "geometry/units.hpp"
#include "kendall_ext/imputation.hpp"
#include "screening/gaps.hpp"

namespace kendall_ext {
namespace {

/// The weight, in finding the plane of symmetry, of a landmark that is an estimate or has one for
/// its partner. It is not 0, so that a short or straight midline cannot leave the plane free.
constexpr double kEstimateWeight = 0.01;

/// Weighted Procrustes superimposition of (k, m) shapes of about unit size.
class WeightedFit {
 public:
  WeightedFit(Index k, Index m) : k_(k), m_(m), target_(k * m), source_(k * m) {}

  /// Moves, scales and turns `shape` onto `target`.
  void operator()(const double* target, std::span<const double> weights, bool allow_reflection,
                  double* shape) {
    const auto [to, to_size] = weigh(target, weights, target_.data());
    const auto [from, from_size] = weigh(shape, weights, source_.data());
    Square turn;
    simd::routines().rotations({k_, m_, target_.data(), 0, source_.data(), 0, 1}, allow_reflection,
                               turn.data());
    rescale(to_size / from_size, m_ * m_, turn.data());
    for (Index j = 0; j < k_; ++j) add_scaled(-1, from.data(), m_, shape + j * m_);
    times_square(shape, turn.data(), k_, m_, shape);
    for (Index j = 0; j < k_; ++j) add_scaled(1, to.data(), m_, shape + j * m_);
  }

 private:
  struct Frame {
    std::array<double, kMaxDim> centre;
    double size;
  };

  /// Writes the shape about its weighted centroid, times the weights' roots, at unit size.
  Frame weigh(const double* shape, std::span<const double> weights, double* out) const {
    Frame frame{};
    const double total = std::reduce(weights.begin(), weights.end());
    for (Index j = 0; j < k_; ++j) {
      add_scaled(weights[j] / total, shape + j * m_, m_, frame.centre.data());
    }
    for (Index j = 0; j < k_; ++j) {
      const double root = std::sqrt(weights[j]);
      for (Index c = 0; c < m_; ++c) out[j * m_ + c] = root * (shape[j * m_ + c] - frame.centre[c]);
    }
    frame.size = length(out, k_ * m_);
    rescale(1 / frame.size, k_ * m_, out);
    return frame;
  }

  Index k_;
  Index m_;
  Scratch<double> target_;
  Scratch<double> source_;
};

}  // namespace

void blend_mirror_images(ShapesView shapes, std::span<const double> mean,
                         std::span<const Index> pairs, double weight, std::span<double> filled,
                         const ImputeOptions& options, const Execution& execution) {
  check_view(shapes, "X");
  const Index k = shapes.k;
  const Index m = shapes.m;
  const Index size = k * m;
  check_size(mean.size(), size, "mean");
  check_size(filled.size(), shapes.n * size, "filled");
  if (!(weight >= 0 && weight <= 1)) fail("weight must be from 0 to 1, got ", weight, ".");
  Scratch<Index> partners(k);
  mirror_partners(pairs, partners);
  Scratch<double> unit_mean(size);
  Normalizer({mean.data(), 1, k, m}, "mean", false)(0, unit_mean.data());
  const Normalizer normalize({filled.data(), shapes.n, k, m}, "X", false);

  const double flops = 4 * ShapeSpace{k, m}.flops();
  Runner(execution).parallel_ranges(shapes.n, flops, [&](Index begin, Index end) {
    WeightedFit fit(k, m);
    Gaps gaps;
    Scratch<double> weights;
    Scratch<double> own(size);
    Scratch<double> own_image(size);
    Scratch<double> usual;
    Scratch<double> usual_image(size);
    for (Index i = begin; i < end; ++i) {
      double* x = &filled[i * size];
      if (!std::all_of(x, x + size, [](double value) { return std::isfinite(value); })) continue;
      gaps.read(shapes, i);
      if (gaps.missing.empty() || std::equal(x + m, x + size, x)) continue;
      weights.assign(k, 1);
      for (const Index j : gaps.missing) weights[j] = weights[partners[j]] = kEstimateWeight;
      const Size units = normalize(i, own.data());
      mirrored_copy(own.data(), partners, m, own_image.data());
      fit(own.data(), weights, false, own_image.data());
      usual = unit_mean;
      fit(own.data(), Scratch<double>(k, 1), options.allow_reflection, usual.data());
      mirrored_copy(usual.data(), partners, m, usual_image.data());
      fit(usual.data(), weights, false, usual_image.data());
      for (const Index j : gaps.missing) {
        if (std::ranges::binary_search(gaps.missing, partners[j])) continue;
        for (Index at = j * m; at < (j + 1) * m; ++at) {
          if (!std::isnan(shapes[i][at])) continue;
          const double move = own_image[at] + (usual[at] - usual_image[at]) - own[at];
          x[at] = checked_estimate(i, x[at] + in_units(weight * move, units));
        }
      }
    }
  });
}

}  // namespace kendall_ext
