#include "kendall_ext/two_sample.hpp"

#include <algorithm>
#include <limits>

#include "stats/permutations.hpp"
#include "stats/split_statistics.hpp"

namespace kendall_ext {
namespace {

constexpr double kTie = 1e-11;  // Scores this close differ by rounding only.

/// Draws a group and lists its members in rising order, so that equal splits score the same bits.
/// Of two halves it lists the one with specimen 0. `chosen` is all 0 before and after.
void draw_group(RandomStream random, Index size, std::vector<Index>& order,
                std::vector<Index>& chosen, Index* members) {
  const Index n = std::ssize(order);
  random.shuffle(order, size);
  for (Index i = 0; i < size; ++i) chosen[order[i]] = 1;
  const Index other_half = 2 * size == n && chosen[0] == 0 ? 1 : 0;
  Index listed = 0;
  for (Index i = 0; i < n; ++i) {  // Without a branch, which would be taken at random.
    order[listed] = i;
    listed += chosen[i] == other_half ? 0 : 1;
    chosen[i] = 0;
  }
  std::copy_n(order.data(), size, members);
}

/// The first specimens are the observed group.
TwoSampleResult permute(const SplitStatistic& split, const TwoSampleOptions& options,
                        bool converged, Runner& runner) {
  const Index size = split.group_size();
  std::vector<Index> observed(size);
  std::iota(observed.begin(), observed.end(), Index{0});
  double bar = 0;
  split.score(observed, std::numeric_limits<double>::quiet_NaN(), &bar);

  const PermutationPlan plan{.count = options.n_permutations,
                             .seed = options.seed,
                             .flops = split.flops() + static_cast<double>(30 * split.n())};
  const auto scores = permuted_statistics(plan, runner, [&](const PermutationBatch& batch) {
    std::vector<Index> order(split.n());
    std::vector<Index> chosen(split.n());
    std::vector<Index> groups(batch.count * size);
    for (Index g = 0; g < batch.count; ++g) {
      draw_group(batch.random(g), size, order, chosen, &groups[g * size]);
    }
    split.score(groups, bar - kTie, batch.statistics);
  });
  return {split.statistic(observed), permutation_pvalue(bar, scores, kTie), converged};
}

/// Subtracts the mean logarithm, which the search for the mean leaves only nearly 0.
void centre_logs(TangentSample& sample) {
  const MatrixView logs = sample.matrix();
  const auto n = static_cast<double>(logs.rows);
  std::vector<double> mean(logs.columns);
  for (Index i = 0; i < logs.rows; ++i)
    add_scaled(1 / n, sample.logs[i], logs.columns, mean.data());
  for (Index i = 0; i < logs.rows; ++i) add_scaled(-1, mean.data(), logs.columns, sample.logs[i]);
  sample.sum_of_squares -= n * inner(mean.data(), mean.data(), logs.columns);
}

/// Checks each specimen while it can still be named by its own sample.
void check_sample(ShapesView shapes, std::string_view name, Index least, Runner& runner) {
  const Preshapes checked(shapes, name, {}, runner);
  if (checked.n() < least) fail(name, " has 1 specimen, but this test needs 2 in each sample.");
}

}  // namespace

TwoSampleResult two_sample_test(ShapesView x, ShapesView y, const TwoSampleOptions& options,
                                const Execution& execution) {
  using enum TwoSampleMethod;
  check_permutations(options.n_permutations, 1);
  Runner runner(execution);
  const Index least = options.method == james || options.method == mmd ? 2 : 1;
  check_sample(x, "X", least, runner);
  check_sample(y, "Y", least, runner);
  check_layout(y, "Y", x.k, x.m, "X");
  const Index n = x.n + y.n;
  if (n < 3) fail("X and Y have 1 specimen each, but a test needs at least 3 in all.");
  if (options.method != mmd && options.kernel.size_weight != 0) {
    fail("size_weight applies to the mmd test only.");
  }

  if (y.n < x.n) std::swap(x, y);  // Every statistic is symmetric; the smaller group is cheaper.
  const Index size = x.k * x.m;
  Buffer joined(n * size);
  std::copy_n(x.data, x.n * size, joined.data());
  std::copy_n(y.data, y.n * size, &joined[x.n * size]);
  const ShapesView pooled{joined.data(), n, x.k, x.m};

  if (options.method == mmd) {
    require_memory(12.0 * static_cast<double>(n) * static_cast<double>(n), "The mmd test");
    Buffer kernel(n * n);
    kernel_matrix(pooled, options.kernel, {kernel.data(), static_cast<std::size_t>(n * n)},
                  execution);
    const SplitStatisticPointer split = mmd_statistic(std::move(kernel), n, x.n);
    return permute(*split, options, true, runner);
  }
  TangentSample sample(pooled, "X and Y", with_equivalence(MeanOptions{}, equivalence_of(options.kernel)),
                       runner);
  centre_logs(sample);
  const DenseAlgebra algebra(options.algebra, runner);
  const SplitStatisticPointer split =
      options.method == goodall
          ? goodall_statistic(sample, x.n, algebra)
          : mahalanobis_statistic(sample, x.n, options.method == hotelling, algebra);
  return permute(*split, options, sample.mean.converged, runner);
}

}  // namespace kendall_ext
