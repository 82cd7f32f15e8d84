#include "kendall_ext/two_sample.hpp"

#include <algorithm>
#include <optional>

#include "stats/basis.hpp"
#include "stats/permutations.hpp"
#include "stats/split_statistics.hpp"
#include "stats/tangent_sample.hpp"

namespace kendall_ext {
namespace {

constexpr double kTie = 1e-11;  // Scores this close differ by rounding only.

/// The rows that a test relabels: one for each unit of related specimens in each sample. Those of
/// the sample with fewer come first, since every statistic is symmetric and that group is cheaper.
class SampleRows {
 public:
  /// @param codes of X's specimens and then Y's, or none.
  SampleRows(std::span<const Index> codes, Index n_x, Index n_y) : row_of_(n_x + n_y) {
    const Units units(codes, n_x + n_y);
    std::array<std::vector<Index>, 2> present;  // The units that each sample has.
    for (Index u = 0; u < units.count(); ++u) {
      if (units[u].front() < n_x) present[0].push_back(u);
      if (units[u].back() >= n_x) present[1].push_back(u);
    }
    counts_ = {std::ssize(present[0]), std::ssize(present[1])};
    std::vector<Index> first_row(units.count(), -1);
    const int smaller = counts_[1] < counts_[0] ? 1 : 0;
    Index row = 0;
    for (const int sample : {smaller, 1 - smaller}) {
      for (const Index u : present[sample]) {
        for (const Index i : units[u]) {
          if ((i >= n_x) == (sample == 1)) row_of_[i] = row;
        }
        if (first_row[u] >= 0) pairs_.emplace_back(first_row[u], row);
        first_row[u] = row++;
      }
    }
  }

  [[nodiscard]] Index count(int sample) const { return counts_[sample]; }
  [[nodiscard]] Index count() const { return counts_[0] + counts_[1]; }
  [[nodiscard]] Index group_size() const { return std::min(counts_[0], counts_[1]); }

  [[nodiscard]] bool has_pairs() const { return !pairs_.empty(); }

  /// Whether row i is just specimen i.
  [[nodiscard]] bool are_specimens() const {
    return count() == std::ssize(row_of_) && std::ranges::is_sorted(row_of_);
  }

  /// The specimens' rows, averaged.
  [[nodiscard]] Buffer means(MatrixView values) const {
    return row_means(values, row_of_, count());
  }

  /// The two rows of a unit that is in both samples can only change places with each other.
  [[nodiscard]] std::optional<Shuffle> paired_shuffle() const {
    if (pairs_.empty()) return std::nullopt;
    std::vector<Index> strata(count(), -1);
    for (const auto& [first, second] : pairs_) strata[first] = strata[second] = first;
    return Shuffle(Units({}, count()), strata);
  }

  /// The rows of the pairs, in rising order.
  [[nodiscard]] std::vector<Index> paired() const {
    std::vector<Index> rows;
    for (const auto& [first, second] : pairs_) rows.insert(rows.end(), {first, second});
    std::ranges::sort(rows);
    return rows;
  }

  /// Reduces each pair to plus and minus half its difference, and centres the other rows. What the
  /// members of a pair share says nothing about the samples.
  void keep_differences(double* rows, Index width) const {
    std::vector<bool> is_paired(count());
    for (const auto& [first, second] : pairs_) {
      for (Index c = 0; c < width; ++c) {
        rows[first * width + c] = (rows[first * width + c] - rows[second * width + c]) / 2;
        rows[second * width + c] = -rows[first * width + c];
      }
      is_paired[first] = is_paired[second] = true;
    }
    std::vector<double> sum(width);
    for (Index i = 0; i < count(); ++i) {
      if (!is_paired[i]) add_scaled(1, rows + i * width, width, sum.data());
    }
    const auto others = static_cast<double>(count() - 2 * std::ssize(pairs_));
    for (Index i = 0; i < count(); ++i) {
      if (!is_paired[i]) add_scaled(-1 / others, sum.data(), width, rows + i * width);
    }
  }

 private:
  std::vector<Index> row_of_;
  std::array<Index, 2> counts_{};
  std::vector<std::pair<Index, Index>> pairs_;
};

/// Lists the first `size` of `order` in rising order, so that equal splits score the same bits.
/// Of two halves it lists the one with row 0. `chosen` is all 0 before and after.
void list_group(Index size, std::vector<Index>& order, std::vector<Index>& chosen, Index* members) {
  const Index n = std::ssize(order);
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

/// The first rows are the observed group.
std::vector<Index> observed_group(const SplitStatistic& split) {
  std::vector<Index> members(split.group_size());
  std::iota(members.begin(), members.end(), Index{0});
  return members;
}

double split_pvalue(const SplitStatistic& split, const SampleRows& rows,
                    const TwoSampleOptions& options, Runner& runner) {
  const Index size = split.group_size();
  double bar = 0;
  split.score(observed_group(split), SplitStatistic::kExactly, &bar);

  const std::optional<Shuffle> paired = rows.paired_shuffle();
  const PermutationPlan plan{.count = options.n_permutations,
                             .seed = options.seed,
                             .flops = split.flops() + static_cast<double>(30 * split.n())};
  const auto scores = permuted_statistics(plan, runner, [&](const PermutationBatch& batch) {
    std::vector<Index> order(split.n());
    std::vector<Index> chosen(split.n());
    std::vector<Index> groups(batch.count * size);
    for (Index g = 0; g < batch.count; ++g) {
      RandomStream random = batch.random(g);
      if (paired) {
        paired->draw(random, order);
      } else {
        random.shuffle(order, size);
      }
      list_group(size, order, chosen, &groups[g * size]);
    }
    split.score(groups, bar - kTie, batch.statistics);
  });
  return permutation_pvalue(bar, scores, kTie);
}

void check_counts(const SampleRows& rows, Index n, TwoSampleMethod method) {
  const std::string_view note = rows.count() < n ? " Related specimens count as one." : "";
  if (rows.group_size() < 2 &&
      (method == TwoSampleMethod::james || method == TwoSampleMethod::mmd)) {
    fail(rows.count(0) < 2 ? "X" : "Y", " has 1 specimen, but this test needs 2 in each sample.",
         note);
  }
  if (rows.count() < 3) {
    fail("X and Y have 1 specimen each, but a test needs at least 3 in all.", note);
  }
}

/// The mean kernel value between the specimens of each two rows.
Buffer kernel_of_rows(ShapesView pooled, const SampleRows& rows, const Kernel& options,
                      const Execution& execution) {
  const Index n = pooled.n;
  const double bytes = rows.are_specimens() ? 12 : 16;  // For each pair of specimens.
  require_memory(bytes * static_cast<double>(n) * static_cast<double>(n), "The mmd test");
  Buffer kernel(n * n);
  kernel_matrix(pooled, options, {kernel.data(), static_cast<std::size_t>(n * n)}, execution);
  if (rows.are_specimens()) return kernel;
  kernel = rows.means({kernel.data(), n, n});
  kernel = transposed_copy(kernel.data(), rows.count(), n);
  return rows.means({kernel.data(), n, rows.count()});
}

}  // namespace

TwoSampleResult two_sample_test(ShapesView x, ShapesView y, const TwoSampleOptions& options,
                                const Execution& execution) {
  using enum TwoSampleMethod;
  check_permutations(options.n_permutations, 1);
  Runner runner(execution);
  // Check each specimen while it can still be named by its own sample.
  static_cast<void>(Preshapes(x, "X", {}, runner));
  static_cast<void>(Preshapes(y, "Y", {}, runner));
  check_layout(y, "Y", x.k, x.m, "X");
  const Index n = x.n + y.n;
  if (options.method != mmd &&
      (options.kernel.size_weight != 0 || options.kernel.orientation_weight != 0)) {
    fail("size_weight and orientation_weight apply to the mmd test only.");
  }
  std::vector<Index> codes(options.groups.begin(), options.groups.end());
  if (!codes.empty()) check_size(codes.size(), n, "groups");
  check_counts(SampleRows(codes, x.n, y.n), n, options.method);
  if (y.n < x.n) {  // Then unrelated specimens are rows as they stand.
    if (!codes.empty()) std::ranges::rotate(codes, codes.begin() + x.n);
    std::swap(x, y);
  }
  const SampleRows rows(codes, x.n, y.n);

  const Index size = x.k * x.m;
  Buffer joined(n * size);
  std::copy_n(x.data, x.n * size, joined.data());
  std::copy_n(y.data, y.n * size, &joined[x.n * size]);
  const ShapesView pooled{joined.data(), n, x.k, x.m};
  const Index group = rows.group_size();
  if (options.method == mmd) {
    const SplitStatisticPointer split =
        mmd_statistic(kernel_of_rows(pooled, rows, options.kernel, execution), rows.count(), group);
    return {split->statistic(observed_group(*split)), split_pvalue(*split, rows, options, runner),
            true};
  }

  TangentSample sample(pooled, "X and Y",
                       with_equivalence(MeanOptions{}, equivalence_of(options.kernel)), runner);
  joined = rows.are_specimens() ? Buffer() : rows.means(sample.matrix());
  double* const values = rows.are_specimens() ? sample.logs[0] : joined.data();
  centre_rows(values, rows.count(), size);  // The search for the mean leaves it only nearly 0.
  const auto rows_vary = [&] {
    return inner(values, values, rows.count() * size) > kNoVariation * sample.sum_of_squares;
  };
  if (!rows_vary()) {
    fail("The groups of related specimens in X and Y do not vary in their mean shapes.");
  }
  const MatrixView logs{values, rows.count(), size};
  const Index dimension = sample.logs.space().dimension();
  const DenseAlgebra algebra(options.algebra, runner);
  const auto statistic_of = [&](std::span<const Index> paired) {
    if (options.method == goodall) return goodall_statistic(logs, group, algebra);
    if (options.method == hotelling) return hotelling_statistic(logs, dimension, group, algebra);
    if (options.method == james) return james_statistic(logs, dimension, group, paired, algebra);
    return welch_statistic(logs, group, paired, algebra);
  };
  SplitStatisticPointer split = statistic_of({});
  TwoSampleResult result{.statistic = split->statistic(observed_group(*split)),
                         .converged = sample.mean.converged};
  if (rows.has_pairs() && (options.method == welch || options.method == james)) {
    rows.keep_differences(values, size);
    if (!rows_vary()) return result;
    split = statistic_of(rows.paired());
  }
  result.pvalue = split_pvalue(*split, rows, options, runner);
  return result;
}

}  // namespace kendall_ext
