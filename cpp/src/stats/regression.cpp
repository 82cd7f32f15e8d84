#include "kendall_ext/regression.hpp"

#include <algorithm>
#include <cmath>

#include "geometry/horizontal.hpp"
#include "kendall_ext/linear_model.hpp"
#include "linalg/dense_algebra.hpp"
#include "linalg/minimize.hpp"
#include "stats/permutations.hpp"
#include "stats/tangent_sample.hpp"

namespace kendall_ext {
namespace {

using Values = std::vector<double>;

/// Covariates recombined to have mean 0, variance 1 and no correlation. That makes the Hessian of
/// the fit nearly the identity, whatever their units.
struct Design {
  Design(std::span<const double> covariates, Index n, Index p, Runner& runner) : means(p) {
    Values columns;
    for (Index j = 0; j < p; ++j) {
      runner.checkpoint();
      Values column(n);
      for (Index i = 0; i < n; ++i) column[i] = covariates[i * p + j];
      means[j] = centroid(column.data(), n, 1)[0];
      const double origin = column[0];
      double extent = 0;
      for (double& value : column) extent = std::max(extent, std::abs(value -= origin));
      if (extent == 0) continue;
      if (!(extent > 1e-290 && extent < 1e290)) fail("X: covariate ", j, " is out of range.");
      rescale(1 / extent, n, column.data());
      centre(n, 1, column.data());
      Values recipe(p);
      recipe[j] = 1 / extent;
      const double before = length(column.data(), n);
      for (Index step = 0; step < 2 * rank; ++step) {  // Gram–Schmidt, twice.
        const double part = remove_along(&columns[step % rank * n], n, column.data());
        add_scaled(-part, &recipes[step % rank * p], p, recipe.data());
      }
      const double left = length(column.data(), n);
      if (left < 1e-9 * before) continue;
      for (const double value : column) columns.push_back(value / left);
      for (const double value : recipe) recipes.push_back(value / left);
      ++rank;
    }
    const double root = std::sqrt(static_cast<double>(n));
    rescale(root, rank * n, columns.data());
    rescale(root, rank * p, recipes.data());
    rows = transposed_copy(columns.data(), rank, n);
  }

  Values means;
  Index rank = 0;
  Values recipes;  ///< (rank, p): each new covariate as a combination of the centred old ones.
  Buffer rows;     ///< (n, rank)
};

/// The parameters of the fit are the intercept followed by the slopes.
class GeodesicFit {
 public:
  GeodesicFit(const Preshapes& shapes, const Design& design, Runner& runner)
      : shapes_(shapes), design_(design), runner_(runner), size_(shapes.space().size()) {}

  /// Descends from the linear fit to the logarithms. The value is half the mean squared residual.
  Minimum run(const TangentSample& sample, const Stopping& stopping, Values& parameters) const {
    const auto add = [&](Index first, Index count, double* sums, double*) {
      add_to_slopes(first, count, sample.logs[first], sums);
    };
    const auto flops = static_cast<double>(2 * size_ * (design_.rank + 1));
    parameters = sum_batches(shapes_.n(), flops, width(), 0, runner_, add);
    rescale(1 / static_cast<double>(shapes_.n()), width(), parameters.data());
    std::copy_n(sample.mean.mean.data(), size_, parameters.data());
    return minimize([&](Values& point, Values& gradient) { return loss(point, gradient); },
                    parameters, stopping);
  }

 private:
  [[nodiscard]] Index width() const { return (design_.rank + 1) * size_; }
  [[nodiscard]] const double* covariates(Index i) const {
    return design_.rows.data() + i * design_.rank;
  }

  /// Adds each specimen's vector, times its covariates, to the slopes' part of `sums`.
  void add_to_slopes(Index first, Index count, const double* vectors, double* sums) const {
    std::array<const double*, kBatch> rows{};
    std::array<double, kBatch> weights{};
    for (Index i = 0; i < count; ++i) rows[i] = vectors + i * size_;
    for (Index j = 0; j < design_.rank; ++j) {
      for (Index i = 0; i < count; ++i) weights[i] = covariates(first + i)[j];
      simd::routines().add_rows(rows.data(), weights.data(), count, size_, sums + (j + 1) * size_);
    }
  }

  /// Adds the squared residuals of a batch, and their pull on the parameters, which is minus the
  /// gradient. A fitted value is base·cos θ + u·sin θ/θ, with θ = ‖u‖.
  void add_batch(const double* base, const double* const* slopes, Index first, Index count,
                 double* sums, double* scratch) const {
    const ShapeSpace& space = shapes_.space();
    double* steps = scratch;
    double* fitted = steps + kBatch * size_;
    double* residuals = fitted + kBatch * size_;
    std::fill_n(steps, count * size_, 0.0);
    for (Index i = 0; i < count; ++i) {
      simd::routines().add_rows(slopes, covariates(first + i), design_.rank, size_,
                                steps + i * size_);
      std::copy_n(steps + i * size_, size_, fitted + i * size_);
      space.exp(base, fitted + i * size_);
    }
    space.align(fitted, size_, shapes_[first], count, residuals);
    for (Index i = 0; i < count; ++i) {
      double* u = steps + i * size_;
      double* residual = residuals + i * size_;
      const double distance = space.log(fitted + i * size_, residual);
      sums[width()] += distance * distance;
      const double angle = length(u, size_);
      const double cosine = std::cos(angle);
      const double sinc = angle > 0 ? std::sin(angle) / angle : 1;
      const double bend = angle > 1e-4 ? (cosine - sinc) / (angle * angle) : -1.0 / 3;
      const double along = bend * inner(residual, u, size_) - sinc * inner(residual, base, size_);
      add_scaled(cosine, residual, size_, sums);
      for (Index c = 0; c < size_; ++c) u[c] = along * u[c] + sinc * residual[c];
    }
    add_to_slopes(first, count, steps, sums);
  }

  double loss(Values& parameters, Values& gradient) const {
    const ShapeSpace& space = shapes_.space();
    double* base = parameters.data();
    centre(space.k, space.m, base);
    rescale(1 / length(base, size_), size_, base);
    const Horizontal horizontal(base, space.k, space.m);
    for (Index at = size_; at < width(); at += size_) horizontal.project(base + at);

    const auto slopes = row_starts(base + size_, design_.rank, size_);
    const auto add = [&](Index first, Index count, double* sums, double* scratch) {
      add_batch(base, slopes.data(), first, count, sums, scratch);
    };
    const double flops = space.flops() + static_cast<double>(4 * width() + 20 * size_);
    gradient = sum_batches(shapes_.n(), flops, width() + 1, 3 * kBatch * size_, runner_, add);
    rescale(-1 / static_cast<double>(shapes_.n()), width() + 1, gradient.data());
    const double value = -0.5 * gradient.back();
    gradient.pop_back();

    // A slope must stay horizontal as the intercept moves, so the part of its gradient that is not
    // horizontal acts on the intercept.
    for (Index at = size_; at < width(); at += size_) {
      Square turn;
      add_scaled(-remove_along(base, size_, &gradient[at]), base + at, size_, gradient.data());
      horizontal.turning_part(&gradient[at], 0, turn.data());
      add_times_square(base + at, turn.data(), space.k, space.m, gradient.data());
      rescale(-1, space.m * space.m, turn.data());
      add_times_square(base, turn.data(), space.k, space.m, &gradient[at]);
    }
    remove_along(base, size_, gradient.data());
    return value;
  }

  const Preshapes& shapes_;
  const Design& design_;
  Runner& runner_;
  Index size_;
};

double trend_pvalue(const TangentSample& sample, const Design& design,
                    const RegressionOptions& options, const Execution& execution) {
  const Index n = sample.logs.n();
  if (design.rank == 0 || design.rank >= n - 1) return 1;  // Any order fits equally well.
  const LinearDesign linear{.columns = {design.rows.data(), n, design.rank},
                            .terms = {{.name = "X", .n_columns = design.rank}},
                            .groups = options.groups};
  const AnovaOptions test{.n_permutations = options.n_permutations, .seed = options.seed};
  return linear_anova(sample.matrix(), linear, test, execution).terms[0].pvalue;
}

}  // namespace

RegressionResult geodesic_regression(std::span<const double> covariates, ShapesView shapes,
                                     const RegressionOptions& options, const Execution& execution) {
  check_view(shapes, "y");
  const Index n = shapes.n;
  const Index p = std::max<Index>(1, std::ssize(covariates) / n);
  check_size(covariates.size(), n * p, "X");
  check_finite(covariates, "X");
  check_permutations(options.n_permutations, 0);
  const Index size = shapes.k * shapes.m;
  require_memory(8.0 * static_cast<double>((p + 100 * std::min(n, p)) * size), "The regression");
  Runner runner(execution);
  const TangentSample sample(shapes, "y", options.search, runner);
  const Preshapes preshapes(shapes, "y", equivalence_of(options.search), runner);
  const Design design(covariates, n, p, runner);

  Values parameters;
  const Minimum found = GeodesicFit(preshapes, design, runner)
                            .run(sample, {options.search.tol, options.search.max_iter}, parameters);

  RegressionResult result{
      .k = shapes.k,
      .m = shapes.m,
      .intercept = Values(size),
      .slopes = Values(p * size),
      .covariate_mean = design.means,
      .r_squared = 1 - 2 * found.value * static_cast<double>(n) / sample.sum_of_squares,
      .n_iter = found.n_iter,
      .converged = found.converged && sample.mean.converged};
  Square turn;
  preshapes.space().align(preshapes[0], 0, parameters.data(), 1, result.intercept.data(),
                          turn.data());
  for (Index r = 0; r < design.rank; ++r) {
    double* slope = &parameters[(r + 1) * size];
    times_square(slope, turn.data(), shapes.k, shapes.m, slope);
    for (Index j = 0; j < p; ++j) {
      add_scaled(design.recipes[r * p + j], slope, size, &result.slopes[j * size]);
    }
  }
  if (options.n_permutations > 0) {
    result.pvalue = trend_pvalue(sample, design, options, execution);
  }
  return result;
}

void predict_shapes(const RegressionModel& model, std::span<const double> covariates,
                    std::span<double> out, const Execution& execution) {
  exp_of_combinations(model.intercept, model.slopes, covariates, model.covariate_mean, out,
                      execution);
}

}  // namespace kendall_ext
