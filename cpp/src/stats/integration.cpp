#include <algorithm>
#include <cmath>

#include "kendall_ext/covariation.hpp"
#include "stats/centred_block.hpp"
#include "stats/permutations.hpp"
#include "stats/pls_correlation.hpp"

namespace kendall_ext {
namespace {

constexpr double kReportedTolerance = 1e-13;
/// The p-value compares values that are all found to this tolerance, so it is exact for any. This
/// one moves r by far less than it varies between permutations.
constexpr double kPermutedTolerance = 1e-4;

/// Moves the rows' origin from their mean to their spatial median, by Weiszfeld's iteration.
void subtract_median(Index n, Index p, double* rows) {
  constexpr int kSteps = 8;  // The centre need only be free of the few noisiest rows.
  const double least = 1e-6 * length(rows, n * p) / std::sqrt(n);  // For a row at the centre.
  for (int step = 0; step < kSteps; ++step) {
    std::vector<double> sum(p);
    double total = 0;
    for (Index i = 0; i < n; ++i) {
      const double weight = 1 / std::max(length(rows + i * p, p), least);
      add_scaled(weight, rows + i * p, p, sum.data());
      total += weight;
    }
    for (Index i = 0; i < n; ++i) add_scaled(-1 / total, sum.data(), p, rows + i * p);
  }
}

/// Each row's length, with its leading principal components shrunk to the size of the rest.
///
/// Those components hold the differences between clusters, which the test should see. They are
/// found from the rows at unit length, or the noisy specimens would themselves be the components.
/// A row that has still drawn one toward itself is lengthened according to its leverage.
std::vector<double> spreads_of(MatrixView rows, const DenseAlgebra& algebra) {
  constexpr Index kMostShrunk = 4;  // A small cluster can lie behind several stronger components.
  constexpr Index kOneIn = 3;       // Fewer components left would give too rough a spread.
  constexpr double kLeveragePower = 1.5;  // Above 1, it spares the members of a cluster.
  constexpr double kNothingLeft = 1e-10;
  const Index n = rows.rows;
  const Index p = rows.columns;
  Buffer units(n * p);
  std::vector<double> spreads(n);
  for (Index i = 0; i < n; ++i) {
    spreads[i] = length(rows.data + i * p, p);
    std::copy_n(rows.data + i * p, p, &units[i * p]);
    if (spreads[i] > 0) rescale(1 / spreads[i], p, &units[i * p]);
  }
  const Index count = std::min({n, p, kOneIn * kMostShrunk});
  const GramSpectrum spectrum = algebra.gram_spectrum({units.data(), n, p}, count);
  Index rank = 0;
  while (rank < count && spectrum.values[rank] > kNothingLeft * spectrum.values[0]) ++rank;
  const Index shrunk = rank / kOneIn;
  const double typical = spectrum.values[shrunk] / 3;  // That one is the largest of the rest.
  for (Index i = 0; i < n; ++i) {
    double left = 1;
    double leverage = 0;
    for (Index c = 0; c < shrunk; ++c) {
      const double score = spectrum.of_rows
                               ? spectrum.vectors[c * n + i] * std::sqrt(spectrum.values[c])
                               : inner(&units[i * p], &spectrum.vectors[c * p], p);
      left -= score * score * (1 - typical / spectrum.values[c]);
      leverage += score * score / spectrum.values[c];
    }
    const double kept = std::max(1 - std::pow(leverage, kLeveragePower), kNothingLeft);
    spreads[i] *= std::min(std::sqrt(std::max(left, 0.0)) / kept, 1.0);
  }
  return spreads;
}

/// The rows divided by their spreads, much as in a spatial sign test.
///
/// Rows that are noisy in one block are often noisy in the other, which permutation would take for
/// covariation. It is enough that one block no longer shows which they are. As the weights depend
/// on that block alone, the test stays exact for independent blocks.
/// @param centred whether the rows are deviations from their mean, and not contrasts.
Buffer evened(MatrixView rows, bool centred, const DenseAlgebra& algebra) {
  constexpr double kQuietShare = 0.15;   // These rows share a divisor: enlarging them costs power.
  constexpr double kLeastSpread = 1e-6;  // Of the largest, for when that many rows are the centre.
  const Index n = rows.rows;
  const Index p = rows.columns;
  Buffer even(n * p);
  std::copy_n(rows.data, n * p, even.data());
  if (centred) subtract_median(n, p, even.data());
  const std::vector<double> spreads = spreads_of({even.data(), n, p}, algebra);
  std::vector<double> sorted = spreads;
  std::ranges::sort(sorted);
  const double least = std::max(sorted[static_cast<Index>(kQuietShare * static_cast<double>(n))],
                                kLeastSpread * sorted.back());
  std::vector<double> sum(p);
  for (Index i = 0; i < n; ++i) {
    rescale(1 / std::max(spreads[i], least), p, &even[i * p]);
    add_scaled(1, &even[i * p], p, sum.data());
  }
  for (Index i = 0; centred && i < n; ++i) {
    add_scaled(-1 / static_cast<double>(n), sum.data(), p, &even[i * p]);
  }
  return even;
}

}  // namespace

IntegrationResult integration_test(const BlockView& x, const BlockView& y,
                                   const CovariationOptions& options, const Execution& execution) {
  check_permutations(options.n_permutations, 1);
  Runner runner(execution);
  const DenseAlgebra algebra(options.algebra, runner);
  CentredBlock first(x, "X", equivalence_of(options), runner);
  CentredBlock second(y, "Y", equivalence_of(options), runner);
  check_paired(first, second, "Y");
  for (CentredBlock* block : {&first, &second}) {
    block->ignore_sliding(runner);
    block->make_independent(options);
  }
  const bool first_is_wider = first.matrix().columns >= second.matrix().columns;
  const Condensed wide((first_is_wider ? first : second).matrix(), algebra);
  const Condensed narrow((first_is_wider ? second : first).matrix(), algebra);
  const Index n = wide.matrix().rows;
  double statistic = 0;
  PlsCorrelation(wide.matrix(), narrow.matrix(), algebra, runner)(first_indices(n),
                                                                  kReportedTolerance, &statistic);

  const Buffer even = evened(wide.matrix(), options.tree.parents.empty(), algebra);
  const PlsCorrelation correlate({even.data(), n, wide.matrix().columns}, narrow.matrix(), algebra,
                                 runner);
  const Shuffle shuffle(n);
  double observed = 0;
  correlate(first_indices(n), kPermutedTolerance, &observed);
  const auto score = [&](const PermutationBatch& batch) {
    correlate(batch.orders(shuffle), kPermutedTolerance, batch.statistics);
  };
  // Each step has a checkpoint, so a batch need only be small enough for one step.
  const PermutationPlan plan{.count = options.n_permutations,
                             .seed = options.seed,
                             .flops = correlate.step_flops(),
                             .batch_size = 48};
  const std::vector<double> permuted = permuted_statistics(plan, runner, score);
  return {statistic, permutation_pvalue(observed, permuted), effect_size(observed, permuted),
          first.converged() && second.converged()};
}

}  // namespace kendall_ext
