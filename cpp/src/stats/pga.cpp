#include "kendall_ext/pga.hpp"

#include <algorithm>
#include <cmath>

#include "geometry/horizontal.hpp"
#include "linalg/dense_algebra.hpp"
#include "linalg/minimize.hpp"
#include "stats/geodesic_subspace.hpp"
#include "stats/permutations.hpp"
#include "stats/tangent_sample.hpp"

namespace kendall_ext {
namespace {

using Values = std::vector<double>;

/// Keeps vectors horizontal at the mean and orthogonal to the components that come before.
class Complement {
 public:
  explicit Complement(const PgaResult& result)
      : horizontal_(result.mean.data(), result.k, result.m),
        components_(result.components.data()),
        size_(result.k * result.m) {}

  /// Drops the rest of v, and returns the length that is left.
  double project(Index n_before, double* v) const {
    horizontal_.project(v);
    for (Index j = 0; j < n_before; ++j) remove_along(components_ + j * size_, size_, v);
    return length(v, size_);
  }

  /// Makes v such a unit vector. If nothing of it is left, a fixed arbitrary one stands in.
  void normalize(Index n_before, double* v) const {
    RandomStream random(0, n_before);
    for (int attempt = 0; attempt < 8; ++attempt) {
      const double before = length(v, size_);
      const double left = project(n_before, v);
      if (left > 1e-10 * before && left > 1e-150) {
        rescale(1 / left, size_, v);
        if (left > 0.5 * before) return;  // Otherwise rounding errors call for a second pass.
      } else {
        std::generate_n(v, size_, [&] { return random.uniform() - 0.5; });
      }
    }
  }

 private:
  Horizontal horizontal_;
  const double* components_;
  Index size_;
};

/// Fills in the tangent components, and returns each one's sum of squares.
Values tangent_components(const TangentSample& sample, const DenseAlgebra& algebra,
                          PgaResult& result, Runner& runner) {
  const MatrixView logs = sample.matrix();
  const Index count = result.n_components;
  GramSpectrum spectrum = algebra.gram_spectrum(logs, count);
  if (spectrum.of_rows) {
    result.components.resize(count * logs.columns);
    algebra.multiply({spectrum.vectors.data(), count, logs.rows}, logs, result.components.data());
  } else {
    result.components = std::move(spectrum.vectors);
  }
  const Complement complement(result);
  for (Index j = 0; j < count; ++j) {
    double* component = &result.components[j * logs.columns];
    if (spectrum.values[j] > 1e-5 * spectrum.values[0]) {
      rescale(1 / length(component, logs.columns), logs.columns, component);
    } else {  // The Gram matrix holds too few of this one's digits to keep it orthogonal.
      complement.normalize(j, component);
      runner.checkpoint();
    }
  }
  return std::move(spectrum.values);
}

void fit_tangent(const TangentSample& sample, const DenseAlgebra& algebra, PgaResult& result) {
  const MatrixView logs = sample.matrix();
  const Index count = result.n_components;
  const MatrixView components{result.components.data(), count, logs.columns};
  algebra.multiply(logs, components.transpose(), result.scores.data());
  for (Index i = 0; i < logs.rows; ++i) {
    const double* row = &result.scores[i * count];
    for (Index j = 0; j < count; ++j) result.explained_variance[j] += row[j] * row[j];
  }
}

/// Replaces the tangent components by exact ones.
void fit_exact(ShapesView shapes, const Values& sums, double total, const MeanOptions& search,
               PgaResult& result, Runner& runner) {
  const Index size = shapes.k * shapes.m;
  GeodesicSubspace subspace(shapes, result.mean.data(), result.n_components, equivalence_of(result),
                            runner);
  const Complement complement(result);
  Values starts = result.components;  // What the exact components so far leave of each.
  const double rounding = 1e-14 * std::sqrt(total * static_cast<double>(shapes.n));
  double explained = 0;
  for (Index j = 0; j < result.n_components; ++j) {
    Index best = j;
    const auto promise = [&](Index l) {
      return sums[l] * inner(&starts[l * size], &starts[l * size], size);
    };
    for (Index l = 0; l < j; ++l) best = promise(l) > promise(best) ? l : best;
    Values direction(&starts[best * size], &starts[best * size] + size);
    complement.normalize(j, direction.data());

    const double scale = 2 * sums[j];  // About the largest curvature.
    const auto objective = [&](Values& point, Values& gradient) {
      complement.normalize(j, point.data());
      const double gain = subspace.trial(point.data(), gradient) - explained;
      complement.project(j, gradient.data());
      remove_along(point.data(), size, gradient.data());
      rescale(-1 / scale, size, gradient.data());
      return -gain / scale;
    };
    if (scale > 100 * rounding) {
      const double noise = rounding / scale;
      // The objective jumps where a nearest point does, and creeping along such an edge gains
      // little.
      constexpr int kHalvings = 10;
      const Stopping stopping{std::max(search.tol, 10 * noise), search.max_iter, noise, kHalvings};
      const Minimum found = minimize(objective, direction, stopping);
      result.n_iter = std::max(result.n_iter, found.n_iter);
      result.converged = result.converged && (found.converged || found.stalled);
    }
    std::copy_n(direction.data(), size, &result.components[j * size]);
    const double reached = subspace.add(direction.data());
    result.explained_variance[j] = reached - explained;
    explained = reached;
    for (Index l = 0; l < result.n_components; ++l) {
      remove_along(direction.data(), size, &starts[l * size]);
    }
    runner.advance(1 / static_cast<double>(result.n_components));
  }
  subspace.scores(result.scores.data());
}

/// Signs go by the scores, which unlike the coordinates do not depend on any pose.
void fix_signs(PgaResult& result, Index n) {
  const Index count = result.n_components;
  Values extremes(count);
  for (Index i = 0; i < n; ++i) {
    for (Index j = 0; j < count; ++j) {
      const double score = result.scores[i * count + j];
      // Of scores that are equal but for rounding, the first decides.
      if (std::abs(score) > (1 + 1e-7) * std::abs(extremes[j])) extremes[j] = score;
    }
  }
  const Index size = result.k * result.m;
  for (Index j = 0; j < count; ++j) {
    extremes[j] = extremes[j] < 0 ? -1 : 1;
    rescale(extremes[j], size, &result.components[j * size]);
  }
  for (Index i = 0; i < n; ++i) {
    for (Index j = 0; j < count; ++j) result.scores[i * count + j] *= extremes[j];
  }
}

}  // namespace

PgaResult fit_pga(ShapesView shapes, const PgaOptions& options, const Execution& execution) {
  Runner runner(execution);
  const TangentSample sample(shapes, "X", options.search, runner);
  const Index dimension = sample.logs.space().dimension();
  const Index most = std::min(shapes.n - 1, dimension);
  const Index count = options.n_components == 0 ? most : options.n_components;
  if (count < 1 || count > most) {
    fail("n_components must be from 1 to ", most, " for ", shapes.n,
         " specimens in a shape space of dimension ", dimension, ", got ", count, ".");
  }
  require_memory(8.0 * static_cast<double>((shapes.n + count) * (count + shapes.k * shapes.m)),
                 "PGA with this many components");
  PgaResult result{.k = shapes.k,
                   .m = shapes.m,
                   .n_components = count,
                   .method = options.method,
                   .allow_reflection = options.search.allow_reflection,
                   .mean = sample.mean.mean,
                   .scores = Values(shapes.n * count),
                   .explained_variance = Values(count),
                   .n_iter = sample.mean.n_iter,
                   .converged = sample.mean.converged};
  const DenseAlgebra algebra(options.algebra, runner);
  const Values sums = tangent_components(sample, algebra, result, runner);
  if (options.method == PgaMethod::exact) {
    fit_exact(shapes, sums, sample.sum_of_squares, options.search, result, runner);
  } else {
    fit_tangent(sample, algebra, result);
  }
  const auto divisor = static_cast<double>(shapes.n - 1);
  rescale(1 / divisor, count, result.explained_variance.data());
  result.total_variance = sample.sum_of_squares / divisor;
  fix_signs(result, shapes.n);
  return result;
}

void pga_scores(const PgaBasis& basis, ShapesView shapes, std::span<double> out,
                const Execution& execution) {
  check_view(basis.mean, "The mean");
  check_view(basis.components, "The basis");
  check_layout(basis.components, "The basis", basis.mean.k, basis.mean.m, "the mean");
  check_view(shapes, "X");
  check_layout(shapes, "X", basis.mean.k, basis.mean.m, "the mean");
  const Index count = basis.components.n;
  check_size(out.size(), shapes.n * count, "out");
  Runner runner(execution);
  if (basis.method == PgaMethod::exact) {
    GeodesicSubspace subspace(shapes, basis.mean.data, count, equivalence_of(basis), runner);
    for (Index j = 0; j < count; ++j) subspace.add(basis.components[j]);
    subspace.scores(out.data());
    return;
  }
  Preshapes logs(shapes, "X", equivalence_of(basis), runner);
  logs.to_tangent(basis.mean.data, runner);
  const Index size = shapes.k * shapes.m;
  const MatrixView components{basis.components.data, count, size};
  DenseAlgebra({}, runner).multiply({logs[0], shapes.n, size}, components.transpose(), out.data());
}

void pga_shapes(const PgaBasis& basis, std::span<const double> scores, std::span<double> out,
                const Execution& execution) {
  exp_of_combinations(basis.mean, basis.components, scores, {}, out, execution);
}

}  // namespace kendall_ext
