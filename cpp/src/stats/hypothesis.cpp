#include "stats/hypothesis.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

#include "linalg/small_products.hpp"

namespace kendall_ext {
namespace {

using Values = std::vector<double>;

constexpr double kTie = 1e-9;  // Statistics of about 1 that are this close differ by rounding only.

double dot(const Values& a, const Values& b) { return inner(a.data(), b.data(), std::ssize(a)); }
double sum_of(const Values& values) { return std::accumulate(values.begin(), values.end(), 0.0); }

std::vector<Index> identity_orders(Index count, Index n) {
  std::vector<Index> orders(count * n);
  for (Index g = 0; g < count; ++g) std::iota(&orders[g * n], &orders[g * n] + n, Index{0});
  return orders;
}

/// The weights a for which Σ aᵢ‖eᵢ‖² has the mean Σ hᵢσᵢ², whatever the rows' variances σᵢ² are.
/// With residuals e = My they solve (M∘M)a = h, here by conjugate gradients.
Values unbiased_weights(const Basis& nuisance, const Values& h, const DenseAlgebra& algebra) {
  constexpr double kTolerance = 1e-8;  // Of squares: the bias left is far below the sampling error.
  constexpr int kMostSteps = 50;       // M∘M is nearly diagonal, and about 5 are needed.
  const Index n = nuisance.length();
  const Index r = nuisance.rank();
  const Values g = nuisance.leverages();
  Buffer work(r * n);
  const auto times = [&](const Values& a) {
    for (Index j = 0; j < r; ++j) {
      for (Index i = 0; i < n; ++i) work[j * n + i] = nuisance[j][i] * a[i];
    }
    const Values core = nuisance.coordinates({work.data(), r, n, true}, algebra);
    algebra.multiply({core.data(), r, r}, nuisance.matrix(), work.data());
    Values image(n);
    for (Index i = 0; i < n; ++i) image[i] = a[i] * (1 - 2 * g[i]);
    for (Index j = 0; j < r; ++j) {
      for (Index i = 0; i < n; ++i) image[i] += nuisance[j][i] * work[j * n + i];
    }
    return image;
  };
  Values a(n);
  Values residual = h;
  Values direction = h;
  double left = dot(h, h);
  for (int step = 0; step < kMostSteps && left > kTolerance * dot(h, h); ++step) {
    const Values image = times(direction);
    const double stride = left / dot(direction, image);
    add_scaled(stride, direction.data(), n, a.data());
    add_scaled(-stride, image.data(), n, residual.data());
    const double before = std::exchange(left, dot(residual, residual));
    rescale(left / before, n, direction.data());
    add_scaled(1, residual.data(), n, direction.data());
  }
  return a;
}

/// Makes the intercept constant, and returns whether the residuals then sum to zero.
bool restore_intercept(Hypothesis& hypothesis, Buffer& residuals) {
  const Index n = hypothesis.rows.rows;
  if (hypothesis.intercept.empty()) return hypothesis.nuisance.holds(Values(n, 1.0));
  if (!hypothesis.nuisance.holds(hypothesis.intercept)) return false;
  const InterceptReflection reflection(hypothesis.intercept);
  reflection.apply(residuals.data(), hypothesis.rows.columns);
  for (Basis* basis : {&hypothesis.tested, &hypothesis.nuisance}) {
    for (Index j = 0; j < basis->rank(); ++j) reflection.apply((*basis)[j], 1);
  }
  return true;
}

/// Turns a sum of squares into the statistic. It subtracts the mean that the rows' own squared
/// lengths w predict, and divides by the standard deviation that they predict.
class Studentiser {
 public:
  /// @param centred whether permuted rows sum to zero. Otherwise they get random signs.
  Studentiser(const Hypothesis& hypothesis, const Projection& projection, bool centred,
              double total)
      : hypothesis_(hypothesis),
        projection_(projection),
        n_(static_cast<double>(hypothesis.rows.rows)),
        q_(static_cast<double>(hypothesis.tested.rank())),
        lost_(centred ? 1 : 0),
        mean_square_(total / (n_ - lost_)),
        leverages_(hypothesis.tested.leverages()),
        weights_(leverages_),
        unit_variance_(projection.variance(Values(leverages_.size(), 1.0).data())) {
    if (centred) {  // unbiased_weights, in closed form.
      for (double& a : weights_) a = (a - q_ / (n_ * (n_ - 1))) / (1 - 2 / n_);
    }
    pooled_ = !(q_ - dot(weights_, leverages_) > kLeastInformation * q_);
  }

  /// The statistic of the rows as they stand. It may find that spreads must be pooled, so it
  /// comes before `permuted`.
  double observed(double ss, const Values& w, const DenseAlgebra& algebra) {
    const auto r = static_cast<double>(hypothesis_.nuisance.rank());
    if (r == lost_) return permuted(ss, w);
    // Residuals have lost r degrees of freedom where they stand, but fewer once they are permuted.
    const double shrinkage = (n_ - r) / (n_ - lost_);
    const Values weights = unbiased_weights(hypothesis_.nuisance, leverages_, algebra);
    const double information = q_ - dot(weights, leverages_);
    pooled_ = pooled_ || !(information > kLeastInformation * q_);
    if (pooled_) return shrinkage * permuted(ss, w);
    const double spread = std::sqrt((q_ - dot(weights_, leverages_)) / information);
    return standardised((ss - dot(weights, w)) * shrinkage * spread, w);
  }

  [[nodiscard]] double permuted(double ss, const Values& w) const {
    return pooled_ ? ss / (q_ * mean_square_) : standardised(ss - dot(weights_, w), w);
  }

 private:
  // An effect that rests on single rows, as that of a group of one does, cannot be told from those
  // rows' own spread. Below this share of the sum of squares' variance, spreads are taken as equal.
  static constexpr double kLeastInformation = 0.05;

  [[nodiscard]] double standardised(double excess, const Values& w) const {
    const double variance = std::max(projection_.variance(w.data()) / unit_variance_,
                                     kNoVariation * mean_square_ * mean_square_);
    return 1 + excess / (q_ * std::sqrt(variance));
  }

  const Hypothesis& hypothesis_;
  const Projection& projection_;
  double n_;
  double q_;
  double lost_;
  double mean_square_;
  Values leverages_;
  Values weights_;
  double unit_variance_;
  bool pooled_ = false;
};

/// Σ ‖QᵤᵀYᵤ‖² over the units u, for the vectors Q of a basis and (n, p) rows Y.
double squares_by_unit(const Basis& basis, MatrixView y, const Units& units) {
  Values score(y.columns);
  double sum = 0;
  for (Index u = 0; u < units.count(); ++u) {
    for (Index j = 0; j < basis.rank(); ++j) {
      std::ranges::fill(score, 0.0);
      for (const Index i : units[u]) {
        add_scaled(basis[j][i], y.data + i * y.columns, y.columns, score.data());
      }
      sum += dot(score, score);
    }
  }
  return sum;
}

}  // namespace

double f_ratio(double ss, double df, double error_ss, double error_df, double negligible) {
  if (error_ss > negligible) return ss / df / (error_ss / error_df);
  return ss > negligible ? std::numeric_limits<double>::infinity() : 0;
}

double NullDistribution::pvalue() const { return permutation_pvalue(observed, permuted, kTie); }

NullDistribution permute_residuals(Hypothesis hypothesis, const Draws& draws,
                                   const DenseAlgebra& algebra, Runner& runner) {
  const Index n = hypothesis.rows.rows;
  Buffer residuals = hypothesis.nuisance.residuals(hypothesis.rows, algebra);
  const bool centred = restore_intercept(hypothesis, residuals);
  const MatrixView rows{residuals.data(), n, hypothesis.rows.columns};
  const Values w = squared_row_lengths(rows);
  const double total = sum_of(w);
  if (total <= hypothesis.negligible) return {.permuted = Values(draws.count, 1.0)};

  const Projection projection(hypothesis.tested, hypothesis.cells, rows);
  Studentiser studentiser(hypothesis, projection, centred, total);
  double ss = 0;
  projection.sums_of_squares(identity_orders(1, n), {}, &ss);
  const double observed = studentiser.observed(ss, w, algebra);

  const auto score = [&](const PermutationBatch& batch) {
    std::vector<Index> orders(batch.count * n);
    Values signs(centred ? 0 : batch.count * n);
    for (Index g = 0; g < batch.count; ++g) {
      RandomStream random = batch.random(g);
      random.shuffle(std::span(orders).subspan(g * n, n), n);
      for (Index i = 0; !centred && i < n; ++i) signs[g * n + i] = random_sign(random);
    }
    projection.sums_of_squares(orders, signs, batch.statistics);
    Values moved(n);
    for (Index g = 0; g < batch.count; ++g) {
      for (Index i = 0; i < n; ++i) moved[i] = w[orders[g * n + i]];
      batch.statistics[g] = studentiser.permuted(batch.statistics[g], moved);
    }
  };
  const Index q = hypothesis.tested.rank();
  const auto error_df = static_cast<double>(n - q - hypothesis.nuisance.rank());
  return {
      observed,
      permuted_statistics(projection.plan(draws.count, draws.seed, draws.progress), runner, score),
      f_ratio(ss, static_cast<double>(q), total - ss, error_df, hypothesis.negligible)};
}

NullDistribution flip_units(const Hypothesis& hypothesis, const Units& units, const Draws& draws,
                            const DenseAlgebra& algebra, Runner& runner) {
  const Index n = hypothesis.rows.rows;
  const Buffer residuals = hypothesis.nuisance.residuals(hypothesis.rows, algebra);
  const MatrixView rows{residuals.data(), n, hypothesis.rows.columns};
  const double expected = squares_by_unit(hypothesis.tested, rows, units);  // Over all signs.
  if (expected <= hypothesis.negligible) return {.permuted = Values(draws.count, 1.0)};

  // Fitting the nuisance terms took this much from each unit's own square, but not from their
  // sum's.
  const Index r = hypothesis.nuisance.rank();
  const Buffer nuisance = transposed_copy(hypothesis.nuisance[0], r, n);
  const double shrinkage = 1 - squares_by_unit(hypothesis.tested, {nuisance.data(), n, r}, units) /
                                   static_cast<double>(hypothesis.tested.rank());
  const Projection projection(hypothesis.tested, hypothesis.cells, rows);
  double ss = 0;
  projection.sums_of_squares(identity_orders(1, n), {}, &ss);

  const auto score = [&](const PermutationBatch& batch) {
    Values signs(batch.count * n);
    for (Index g = 0; g < batch.count; ++g) {
      RandomStream random = batch.random(g);
      for (Index u = 0; u < units.count(); ++u) {
        const double sign = random_sign(random);
        for (const Index i : units[u]) signs[g * n + i] = sign;
      }
    }
    projection.sums_of_squares(identity_orders(batch.count, n), signs, batch.statistics);
    rescale(1 / expected, batch.count, batch.statistics);
  };
  const auto count = static_cast<double>(units.count());
  return {
      shrinkage * ss / expected,
      permuted_statistics(projection.plan(draws.count, draws.seed, draws.progress), runner, score),
      f_ratio(shrinkage * ss, 1, count * expected - ss, count - 1, hypothesis.negligible)};
}

std::vector<Comparison> compare_together(std::vector<NullDistribution> tests) {
  std::vector<Comparison> results;
  for (NullDistribution& test : tests) {
    results.push_back({effect_size(test.observed, test.permuted), test.pvalue()});
    // Standard scores let the tests count alike in the maximum.
    test.permuted.push_back(test.observed);
    const auto count = static_cast<double>(test.permuted.size());
    centre(std::ssize(test.permuted), 1, test.permuted.data());
    const double deviation = std::sqrt(dot(test.permuted, test.permuted) / count);
    rescale(deviation > kTie ? 1 / deviation : 0, std::ssize(test.permuted), test.permuted.data());
    test.observed = test.permuted.back();
    test.permuted.pop_back();
  }
  std::vector<Index> rising(tests.size());
  std::iota(rising.begin(), rising.end(), Index{0});
  std::ranges::sort(rising, {}, [&](Index t) { return std::pair(tests[t].observed, t); });
  Values largest;  // In each permutation, among this test and the weaker ones.
  for (const Index t : rising) {
    if (largest.empty()) largest = tests[t].permuted;
    for (std::size_t b = 0; b < largest.size(); ++b) {
      largest[b] = std::max(largest[b], tests[t].permuted[b]);
    }
    results[t].adjusted_pvalue =
        std::max(permutation_pvalue(tests[t].observed, largest, kTie), results[t].pvalue);
  }
  double least = 0;
  for (auto t = rising.rbegin(); t != rising.rend(); ++t) {
    least = results[*t].adjusted_pvalue = std::max(least, results[*t].adjusted_pvalue);
  }
  return results;
}

}  // namespace kendall_ext
