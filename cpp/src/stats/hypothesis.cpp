#include "stats/hypothesis.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

#include "linalg/small_products.hpp"
#include "stats/studentiser.hpp"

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
  const Values leverages = hypothesis.tested.leverages();
  const double unit_variance = projection.variance(Values(n, 1.0).data());
  const auto sums = [&](double ss, const Values& squares) {
    return Studentiser::Sums{ss, dot(leverages, squares),
                             projection.variance(squares.data()) / unit_variance};
  };
  double ss = 0;
  projection.sums_of_squares(identity_orders(1, n), {}, &ss);
  const Studentiser studentiser(hypothesis.tested, hypothesis.nuisance, centred, w, sums(ss, w),
                                LengthNoise(rows, algebra)(), hypothesis.spreads, algebra);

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
      batch.statistics[g] = studentiser.permuted(sums(batch.statistics[g], moved));
    }
  };
  const Index q = hypothesis.tested.rank();
  const auto error_df = static_cast<double>(n - q - hypothesis.nuisance.rank());
  return {
      studentiser.observed(),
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
