#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "kendall_ext/covariation.hpp"
#include "stats/covariance_ratio.hpp"
#include "stats/distance_model.hpp"
#include "stats/permutations.hpp"

namespace kendall_ext {
namespace {

using Values = std::vector<double>;

/// The null model is a (km, km) matrix, so beyond this many coordinates the test takes a sample.
constexpr Index kMostCoordinates = 1500;
constexpr Index kMostModules = 100;  // So that the sample keeps some landmarks of each.

/// The model's correction to log CR is trusted to this share of itself. Without an allowance, a
/// large sample would turn any flaw of the model into significance.
constexpr double kModelError = 0.1;

Modules checked_modules(std::span<const Index> codes, Index k) {
  check_size(codes.size(), k, "modules");
  const auto [lowest, highest] = std::ranges::minmax(codes);
  if (lowest < 0 || highest < 1 || highest >= kMostModules) {
    fail("modules must divide the landmarks into 2 to ", kMostModules, " modules.");
  }
  for (Index a = 0; a <= highest; ++a) {
    if (std::ranges::count(codes, a) < 2) fail("Module ", a, " has fewer than 2 landmarks.");
  }
  return {{codes.begin(), codes.end()}, highest + 1};
}

void check_covarying(const ModuleSums& sums, double sum_of_squares) {
  constexpr double kRounding = 1e-15;
  for (Index a = 0; a < sums.count; ++a) {
    if (!(sums(a, a) > kRounding * sum_of_squares * sum_of_squares)) {
      fail("The landmarks of module ", a, " in X do not covary with each other at all.");
    }
  }
}

/// All landmarks if they are few enough, and otherwise the same share of each module. The choice is
/// fixed but irregular, so that it cannot fall in step with a grid or with pairs of sides.
std::vector<Index> tested_landmarks(const Modules& modules, Index m) {
  constexpr Index kLeastKept = 4;
  const Index k = std::ssize(modules.codes);
  if (k * m <= kMostCoordinates) return first_indices(k);
  std::vector<Index> room(modules.count);
  for (const Index code : modules.codes) ++room[code];
  for (Index& size : room) size = std::max(kLeastKept, size * kMostCoordinates / (k * m));
  std::vector<Index> order(k);
  RandomStream(0, 0).shuffle(order, k);
  std::vector<Index> kept;
  for (const Index j : order) {
    if (room[modules.codes[j]]-- > 0) kept.push_back(j);
  }
  return kept;
}

/// Modules of the same sizes with landmarks from all over.
Modules scattered(const Modules& modules) {
  Modules mixed = modules;
  RandomStream(0, 1).shuffle(mixed.codes, std::ssize(mixed.codes));
  for (Index& code : mixed.codes) code = modules.codes[code];
  return mixed;
}

/// How much more a covariance varies for these rows than for normal ones: 1 + κ of an elliptical
/// distribution, and at least 1.
double tail_factor(MatrixView rows, const Values& products, double df) {
  double second = 0;
  double fourth = 0;
  for (Index i = 0; i < rows.rows; ++i) {
    const double* row = rows.data + i * rows.columns;
    const double squared = inner(row, row, rows.columns);
    second += squared;
    fourth += squared * squared;
  }
  const double norm = inner(products.data(), products.data(), std::ssize(products));
  return std::max(1.0, df * fourth / (second * second + 2 * norm));
}

/// The variance of log CR between normal samples with this covariance Σ, by the delta method:
/// 2·tr(GΣGΣ)/ν, where G is the gradient.
double sampling_variance(const Values& covariance, const ModuleSums& sums, const Modules& modules,
                         Index m, double noise, const DenseAlgebra& algebra) {
  const Index count = modules.count;
  const double total = sums.mean_ratio() * static_cast<double>(count * (count - 1)) / 2;
  ModuleSums slopes{count, Values(count * count)};
  for (Index a = 0; a < count; ++a) {
    for (Index b = 0; b < count; ++b) {
      if (a == b || !(sums(a, b) > 0)) continue;
      slopes(a, b) = sums.ratio(a, b) / (2 * total * sums(a, b));
      slopes(a, a) -= sums.ratio(a, b) / (2 * total * sums(a, a));
    }
  }
  const Index k = std::ssize(modules.codes);
  const Index p = k * m;
  Values gradient = covariance;
  for (Index row = 0; row < p; ++row) {
    for (Index j = 0; j < k; ++j) {
      rescale(slopes(modules.codes[row / m], modules.codes[j]), m, &gradient[row * p + j * m]);
    }
  }
  for (Index at = 0; at < p; at += m) {  // The part of a landmark's own block that CR leaves out.
    double* own = &gradient[at * p + at];
    double trace = 0;
    for (Index a = 0; a < m; ++a) trace += own[a * p + a];
    for (Index a = 0; a < m; ++a) {
      rescale(static_cast<double>(m) / static_cast<double>(m + 2), m, own + a * p);
      own[a * p + a] -= trace / static_cast<double>(m + 2);
    }
  }
  Buffer product(p * p);
  algebra.multiply({gradient.data(), p, p}, {covariance.data(), p, p}, product.data());
  const Buffer transposed = transposed_copy(product.data(), p, p);
  return 2 * noise * std::max(inner(product.data(), transposed.data(), p * p), 0.0);
}

double standard_normal(RandomStream& random) {
  const double radius = std::sqrt(-2 * std::log1p(-random.uniform()));
  return radius * std::cos(2 * std::numbers::pi * random.uniform());
}

/// What the test needs of one fitted null model.
struct Expectation {
  LandmarkSums sums;
  double variance;  ///< Of log CR between samples, beyond what permuted landmarks have too.
};

/// Compares log(CR/expected CR) with its values for permuted landmarks. Those miss the sampling
/// error that neighbouring landmarks share, so a normal draw of that size is added to each.
/// The modules must stand out against every model: the largest p-value counts.
void test_against(const LandmarkSums& observed, const std::vector<Expectation>& models,
                  const Modules& modules, const CovariationOptions& options, Runner& runner,
                  ModularityResult& result) {
  const Index k = std::ssize(modules.codes);
  const Index width = std::ssize(models) + 2;  // The data's log CR, each model's, and the draw.
  const auto log_ratios = [&](const Index* order, double* out) {
    *out++ = std::log(observed.of(modules, order).mean_ratio());
    for (const Expectation& model : models) {
      *out++ = std::log(model.sums.of(modules, order).mean_ratio());
    }
  };
  const Shuffle shuffle(k);
  const auto score = [&](const PermutationBatch& batch) {
    std::vector<Index> order(k);
    for (Index j = 0; j < batch.count; ++j) {
      RandomStream random = batch.random(j);
      shuffle.draw(random, order);
      log_ratios(order.data(), batch.statistics + j * width);
      batch.statistics[j * width + width - 1] = standard_normal(random);
    }
  };
  const Index count = options.n_permutations;
  const auto flops = static_cast<double>(2 * width * k * (k + 10 * modules.count));
  const Values table = permuted_statistics({count, options.seed, flops, width}, runner, score);
  Values given(width);
  log_ratios(first_indices(k).data(), given.data());

  result.pvalue = 0;
  for (Index c = 1; c < width - 1; ++c) {
    double correction = 0;
    for (Index j = 0; j < count; ++j) {
      const double gap = given[c] - table[j * width + c];
      if (std::isfinite(gap)) correction += gap / static_cast<double>(count);
    }
    const double deviation =
        std::hypot(std::sqrt(models[c - 1].variance), kModelError * correction);
    const double relative = std::exp(given[0] - given[c]);
    Values permuted(count);
    for (Index j = 0; j < count; ++j) {
      const double* row = &table[j * width];
      permuted[j] = std::exp(row[0] - row[c] + deviation * row[width - 1]);
    }
    const double z = effect_size(relative, permuted);
    rescale(-1, count, permuted.data());
    const double pvalue = permutation_pvalue(-relative, permuted);
    if (pvalue > result.pvalue || (pvalue == result.pvalue && z > result.z)) {
      result.relative = relative;
      result.pvalue = pvalue;
      result.z = z;
    }
  }
}

}  // namespace

ModularityResult modularity_test(ShapesView shapes, std::span<const Index> modules,
                                 SlidingView sliding, const CovariationOptions& options,
                                 const Execution& execution) {
  check_permutations(options.n_permutations, 1);
  Runner runner(execution);
  const DenseAlgebra algebra(options.algebra, runner);
  CentredBlock sample({.shapes = shapes, .sliding = sliding}, "X", equivalence_of(options), runner);
  const Modules all = checked_modules(modules, shapes.k);
  const auto df = static_cast<double>(sample.make_independent(options));
  const ModuleSums sums = module_sums(sample.matrix(), all, algebra);
  check_covarying(sums, sample.sum_of_squares());
  ModularityResult result;
  result.converged = sample.converged();
  result.statistic = sums.mean_ratio();
  for (Index a = 0; a < all.count; ++a) {
    for (Index b = a + 1; b < all.count; ++b) result.pairwise.push_back(sums.ratio(a, b));
  }

  const Index m = shapes.m;
  const std::vector<Index> landmarks = tested_landmarks(all, m);
  const Index k = std::ssize(landmarks);
  const Index p = k * m;
  Modules tested{{}, all.count};
  for (const Index j : landmarks) tested.codes.push_back(modules[j]);
  Values mean = landmark_columns({sample.base().data(), 1, shapes.k * m}, m, landmarks);
  centre(k, m, mean.data());
  rescale(1 / length(mean.data(), p), p, mean.data());
  const MatrixView projections{sliding.projections.data(), sliding.projections.empty() ? 0 : 1,
                               shapes.k * m * m};
  const ShapeChanges changes({mean.data(), 1, k, m},
                             landmark_columns(projections, m * m, landmarks));

  Values values = landmark_columns(sample.matrix(), m, landmarks);
  const MatrixView rows{values.data(), sample.matrix().rows, p};
  runner.parallel_ranges(rows.rows, static_cast<double>(40 * p), [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) changes.project(&values[i * p]);
  });
  Values covariance(p * p);  // No result depends on its scale.
  algebra.multiply(rows.transpose(), rows, covariance.data());
  const LandmarkSums observed(covariance, k, m);
  const std::vector<Index> identity = first_indices(k);
  check_covarying(observed.of(tested, identity.data()),
                  sample.sum_of_squares() * static_cast<double>(k) / static_cast<double>(shapes.k));

  const double noise = tail_factor(rows, covariance, df) / df;
  std::vector<Expectation> models;
  for (const Unevenness unevenness : {Unevenness::variation, Unevenness::error}) {
    const Values model =
        fit_distance_model(covariance, {mean.data(), 1, k, m}, changes, unevenness, algebra);
    LandmarkSums expected(model, k, m, noise);
    const auto variance = [&](const Modules& partition) {
      const ModuleSums own = expected.of(partition, identity.data());
      return sampling_variance(model, own, partition, m, noise, algebra);
    };
    const double excess = std::max(variance(tested) - variance(scattered(tested)), 0.0);
    models.push_back({std::move(expected), excess});
  }
  test_against(observed, models, tested, options, runner, result);
  return result;
}

}  // namespace kendall_ext
