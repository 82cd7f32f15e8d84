#include "geometry/mean.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "linalg/minimize.hpp"
#include "support/checks.hpp"

namespace kendall_ext {
namespace {

/// Weights that sum to 1.
std::vector<double> shares_of(std::span<const double> weights, Index n) {
  check_weights(weights, n, "weights");
  std::vector<double> shares(n, 1.0);
  if (!weights.empty()) {
    const double largest = *std::max_element(weights.begin(), weights.end());
    for (Index i = 0; i < n; ++i) shares[i] = weights[i] / largest;
  }
  rescale(1 / std::accumulate(shares.begin(), shares.end(), 0.0), n, shares.data());
  return shares;
}

/// Multiplies each share by the specimen's size over the mean size, which it returns.
Size weigh_by_size(const Preshapes& shapes, std::vector<double>& shares) {
  int exponent = std::numeric_limits<int>::min();
  for (Index i = 0; i < shapes.n(); ++i) {
    if (shares[i] > 0) exponent = std::max(exponent, shapes.centroid_size(i).exponent);
  }
  double mean = 0;
  for (Index i = 0; i < shapes.n(); ++i) {
    const Size size = shapes.centroid_size(i);
    shares[i] = std::ldexp(shares[i] * size.mantissa, size.exponent - exponent);
    mean += shares[i];
  }
  rescale(1 / mean, shapes.n(), shares.data());
  return {mean, exponent};
}

/// One specimen's loss, and the factor by which its aligned preshape pulls on the mean.
struct Pull {
  double loss;
  double factor;
};

Pull pull_of(MeanKind kind, const ShapeSpace& space, const double* mean, double* aligned) {
  const double cosine = inner(mean, aligned, space.size());
  if (kind == MeanKind::size_and_shape) return {-cosine, 1};
  if (kind == MeanKind::full_procrustes) {
    const double scale = std::max(cosine, 0.0);
    return {0.5 * (1 - scale) * (1 + scale), scale};
  }
  if (cosine < -0.5) {  // The cosine says too little about nearly opposite shapes on a line.
    const double angle = space.log(mean, aligned);
    return {0.5 * angle * angle, 1};
  }
  if (cosine >= 1) return {0, 1};
  const double angle = std::acos(cosine);
  return {0.5 * angle * angle, angle / std::sqrt((1 - cosine) * (1 + cosine))};
}

/// The loss and its gradient, in one pass over the data.
double mean_loss(const Preshapes& shapes, MeanKind kind, const std::vector<double>& shares,
                 std::vector<double>& mean, std::vector<double>& gradient, Runner& runner) {
  const ShapeSpace& space = shapes.space();
  const Index size = space.size();
  const bool unit_size = kind != MeanKind::size_and_shape;
  centre(space.k, space.m, mean.data());
  if (unit_size) rescale(1 / length(mean.data(), size), size, mean.data());
  const auto add = [&](Index first, Index count, double* sums, double* aligned) {
    space.align(mean.data(), 0, shapes[first], count, aligned);
    std::array<const double*, kBatch> rows{};
    std::array<double, kBatch> factors{};
    for (Index i = 0; i < count; ++i) {
      rows[i] = aligned + i * size;
      if (shares[first + i] == 0) continue;
      const Pull pull = pull_of(kind, space, mean.data(), aligned + i * size);
      factors[i] = -shares[first + i] * pull.factor;
      sums[size] += shares[first + i] * pull.loss;
    }
    simd::routines().add_rows(rows.data(), factors.data(), count, size, sums);
  };
  gradient = sum_batches(shapes.n(), space.flops(), size + 1, kBatch * size, runner, add);
  const double loss = gradient.back();
  gradient.pop_back();
  if (unit_size) {
    remove_along(mean.data(), size, gradient.data());
    return loss;
  }
  add_scaled(1, mean.data(), size, gradient.data());
  return loss + 0.5 * inner(mean.data(), mean.data(), size);
}

MeanResult mean_of_view(ShapesView shapes, MeanKind kind, std::span<const double> weights,
                        const MeanOptions& options, const Execution& execution) {
  Runner runner(execution);
  return mean_of(Preshapes(shapes, "X", equivalence_of(options), runner), kind, weights, options,
                 runner);
}

}  // namespace

MeanResult mean_of(const Preshapes& shapes, MeanKind kind, std::span<const double> weights,
                   const MeanOptions& options, Runner& runner) {
  check_stopping(options.tol, options.max_iter);
  const ShapeSpace& space = shapes.space();
  std::vector<double> shares = shares_of(weights, shapes.n());
  const Index first =
      std::find_if(shares.begin(), shares.end(), [](double s) { return s > 0; }) - shares.begin();
  const double* start = shapes[std::max_element(shares.begin(), shares.end()) - shares.begin()];
  const Size unit = kind == MeanKind::size_and_shape ? weigh_by_size(shapes, shares) : Size{1, 0};

  std::vector<double> mean(start, start + space.size());
  const Minimum found = minimize(
      [&](std::vector<double>& point, std::vector<double>& gradient) {
        return mean_loss(shapes, kind, shares, point, gradient, runner);
      },
      mean, {.tol = options.tol, .max_iter = options.max_iter});

  space.align(shapes[first], 0, mean.data(), 1, mean.data());
  for (double& value : mean) {
    value = Size{value * unit.mantissa, unit.exponent}.value();
    if (std::isinf(value)) fail("X: the mean has a size beyond the range of float64.");
  }
  return {std::move(mean), found.n_iter, found.converged};
}

MeanResult frechet_mean(ShapesView shapes, std::span<const double> weights,
                        const MeanOptions& options, const Execution& execution) {
  return mean_of_view(shapes, MeanKind::frechet, weights, options, execution);
}

MeanResult procrustes_mean(ShapesView shapes, bool scale, std::span<const double> weights,
                           const MeanOptions& options, const Execution& execution) {
  const MeanKind kind = scale ? MeanKind::full_procrustes : MeanKind::size_and_shape;
  return mean_of_view(shapes, kind, weights, options, execution);
}

}  // namespace kendall_ext
