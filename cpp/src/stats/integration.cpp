#include <algorithm>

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

/// Each row's squared length off the leading principal components, or all 0 if nothing lies there.
///
/// Those components hold the differences between clusters, which the test should see. They are
/// found from the rows at unit length, or the noisy specimens would themselves be the components.
std::vector<double> spreads_of(MatrixView rows, const DenseAlgebra& algebra) {
  constexpr Index kLeadingComponents = 2;
  const Index n = rows.rows;
  const Index p = rows.columns;
  if (std::min(n, p) <= 3 * kLeadingComponents) return std::vector<double>(n);
  Buffer units(n * p);
  std::vector<double> spreads(n);
  for (Index i = 0; i < n; ++i) {
    const double* row = rows.data + i * p;
    spreads[i] = inner(row, row, p);
    std::copy_n(row, p, &units[i * p]);
    if (spreads[i] > 0) rescale(1 / std::sqrt(spreads[i]), p, &units[i * p]);
  }
  const double largest = std::ranges::max(spreads);
  const GramSpectrum spectrum = algebra.gram_spectrum({units.data(), n, p}, kLeadingComponents);
  for (Index i = 0; i < n; ++i) {
    double left = 1;
    for (Index c = 0; c < kLeadingComponents; ++c) {
      const double score =
          spectrum.of_rows ? spectrum.vectors[c * n + i] * std::sqrt(std::abs(spectrum.values[c]))
                           : inner(&units[i * p], &spectrum.vectors[c * p], p);
      left -= score * score;
    }
    spreads[i] *= left;
  }
  constexpr double kNothingLeft = 1e-10;
  if (std::ranges::max(spreads) < kNothingLeft * largest) spreads.assign(n, 0);
  return spreads;
}

/// Sorts the rows into strata by the size of the group that each is the mean of, and then by
/// spread.
///
/// Rows that are noisy in one block are often noisy in the other. Free permutation would take that
/// for covariation, and permutation within these strata does not. As they depend on one block
/// alone, the test stays exact for independent blocks.
std::vector<Index> strata_of(const std::vector<double>& spreads, const Units& groups) {
  constexpr Index kStratumSize = 5;  // Smaller strata leave too many rows in place, and cost power.
  const Index n = std::ssize(spreads);
  const Index count = std::max(n / kStratumSize, Index{1});
  const auto key = [&](Index i) { return std::pair(groups[i].size(), spreads[i]); };
  std::vector<Index> order = first_indices(n);
  std::ranges::sort(order, {}, key);  // Ties share a stratum, so their order is of no account.
  std::vector<Index> strata(n);
  for (Index rank = 1; rank < n; ++rank) {
    const bool tied = key(order[rank]) == key(order[rank - 1]);
    strata[order[rank]] = tied ? strata[order[rank - 1]] : rank * count / n;
  }
  return strata;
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
  const Units groups(options.groups, first.matrix().rows);
  for (CentredBlock* block : {&first, &second}) {
    block->ignore_sliding(runner);
    block->make_independent(options);
  }
  const bool first_is_wider = first.matrix().columns >= second.matrix().columns;
  const Condensed wide((first_is_wider ? first : second).matrix(), algebra);
  const Condensed narrow((first_is_wider ? second : first).matrix(), algebra);
  const Index n = wide.matrix().rows;
  const Shuffle shuffle(Units({}, n), strata_of(spreads_of(wide.matrix(), algebra), groups));
  const PlsCorrelation correlate(wide.matrix(), narrow.matrix(), algebra, runner);

  double statistic = 0;
  double observed = 0;
  correlate(first_indices(n), kReportedTolerance, &statistic);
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
