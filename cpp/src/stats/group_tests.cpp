#include "kendall_ext/group_tests.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "linalg/small_products.hpp"
#include "stats/hypothesis.hpp"

namespace kendall_ext {
namespace {

using Values = std::vector<double>;

Significance significance(const NullDistribution& null) {
  return {effect_size(null.observed, null.permuted), null.pvalue()};
}

void check_rows(MatrixView rows, const PermutationOptions& options) {
  check_permutations(options.n_permutations, 1);
  if (rows.rows < 2 || rows.columns < 1 || rows.transposed) {
    fail("The test needs a row-major matrix of at least 2 rows.");
  }
  check_finite({rows.data, rows.data + rows.rows * rows.columns}, "The rows");
}

/// The inner products within groups, over the standard deviation that the rows' lengths predict.
/// Since no row meets itself, a group of rows that merely vary more adds nothing on average.
class Resemblance {
 public:
  Resemblance(MatrixView rows, Units groups, const DenseAlgebra& algebra)
      : rows_(rows), groups_(std::move(groups)), squares_(squared_row_lengths(rows)) {
    constexpr Index kLargestGram = 2000;  // 32 MB.
    constexpr Index kLookupCost = 8;      // In coordinates that could be added meanwhile.
    Index pairs = 0;
    for (Index g = 0; g < groups_.count(); ++g) {
      pairs += std::ssize(groups_[g]) * (std::ssize(groups_[g]) - 1) / 2;
    }
    if (rows.rows > kLargestGram || kLookupCost * pairs > rows.rows * rows.columns) return;
    gram_.resize(rows.rows * rows.rows);
    algebra.multiply(rows, rows.transpose(), gram_.data());
  }

  /// Place i has row order[i].
  double operator()(const Index* order) const {
    Values sum(rows_.columns);
    double excess = 0;
    double variance = 0;
    for (Index g = 0; g < groups_.count(); ++g) {
      const auto size = static_cast<double>(groups_[g].size());
      double lengths = 0;
      double length_products = 0;
      for (const Index i : groups_[g]) {
        length_products += lengths * squares_[order[i]];
        lengths += squares_[order[i]];
      }
      excess += products(groups_[g], order, lengths, sum) / size;
      variance += length_products / (size * size);
    }
    return variance > 0 ? excess / std::sqrt(variance) : 0;
  }

 private:
  /// The sum of the inner products of a group's pairs.
  double products(std::span<const Index> group, const Index* order, double lengths,
                  Values& sum) const {
    const Index p = rows_.columns;
    if (gram_.empty() && group.size() == 2) {
      return inner(rows_.data + order[group[0]] * p, rows_.data + order[group[1]] * p, p);
    }
    if (gram_.empty()) {
      std::ranges::fill(sum, 0.0);
      for (const Index i : group) add_scaled(1, rows_.data + order[i] * p, p, sum.data());
      return (inner(sum.data(), sum.data(), p) - lengths) / 2;
    }
    double total = 0;
    for (std::size_t a = 1; a < group.size(); ++a) {
      const double* row = &gram_[order[group[a]] * rows_.rows];
      for (std::size_t b = 0; b < a; ++b) total += row[order[group[b]]];
    }
    return total;
  }

  MatrixView rows_;
  Units groups_;
  Values squares_;
  Values gram_;
};

/// Two groups' values, and the difference of their means under any order of all values.
struct SpreadPair {
  Index first;
  Index second;
  double total = 0;

  /// @param ranked for each group, its (position, value) in rising order of position. The first
  ///   group takes the values that come first.
  [[nodiscard]] double difference(
      const std::vector<std::vector<std::pair<Index, double>>>& ranked) const {
    const auto& a = ranked[first];
    const auto& b = ranked[second];
    double sum = 0;
    for (std::size_t i = 0, j = 0; i + j < a.size();) {
      sum += j == b.size() || a[i].first < b[j].first ? a[i++].second : b[j++].second;
    }
    return relative(sum, static_cast<double>(a.size()), static_cast<double>(b.size()));
  }

  [[nodiscard]] double relative(double sum, double a, double b) const {
    return total > 0 ? std::abs(sum / a - (total - sum) / b) * (a + b) / total : 0;
  }
};

}  // namespace

Significance test_resemblance(MatrixView rows, std::span<const Index> groups,
                              std::span<const Index> strata, const PermutationOptions& options,
                              const Execution& execution) {
  check_rows(rows, options);
  const Index n = rows.rows;
  const Index p = rows.columns;
  check_size(groups.size(), n, "groups");
  const std::vector<Index> one_stratum(n);
  const Units layers(strata.empty() ? one_stratum : strata, n);
  Buffer centred(n * p);
  for (Index s = 0; s < layers.count(); ++s) {
    Values mean(p);
    const double weight = 1 / static_cast<double>(layers[s].size());
    for (const Index i : layers[s]) add_scaled(weight, rows.data + i * p, p, mean.data());
    for (const Index i : layers[s]) {
      for (Index c = 0; c < p; ++c) centred[i * p + c] = rows.data[i * p + c] - mean[c];
    }
  }
  Runner runner(execution);
  const LinearAlgebra built_in;
  const Resemblance statistic({centred.data(), n, p}, Units(groups, n), {built_in, runner});
  const Shuffle shuffle(Units({}, n), strata);
  std::vector<Index> identity(n);
  std::iota(identity.begin(), identity.end(), Index{0});
  const PermutationPlan plan{options.n_permutations, options.seed,
                             static_cast<double>(n * (2 * p + 30))};
  const auto score = [&](const PermutationBatch& batch) {
    std::vector<Index> order(n);
    for (Index g = 0; g < batch.count; ++g) {
      RandomStream random = batch.random(g);
      shuffle.draw(random, order);
      batch.statistics[g] = statistic(order.data());
    }
  };
  return significance({statistic(identity.data()), permuted_statistics(plan, runner, score)});
}

Significance test_zero_mean(MatrixView rows, const PermutationOptions& options,
                            const Execution& execution) {
  check_rows(rows, options);
  const Index n = rows.rows;
  Runner runner(execution);
  const LinearAlgebra built_in;
  const Hypothesis hypothesis{rows, Basis(Values(n, 1 / std::sqrt(static_cast<double>(n))), n),
                              Basis(n)};
  return significance(flip_units(hypothesis, Units({}, n),
                                 {options.n_permutations, options.seed, 1}, {built_in, runner},
                                 runner));
}

Significance test_greater_variance(std::span<const double> first, std::span<const double> second,
                                   const PermutationOptions& options, const Execution& execution) {
  const Index n = std::ssize(first);
  check_size(second.size(), n, "second");
  Values differences(n);
  for (Index i = 0; i < n; ++i) differences[i] = first[i] - second[i];
  check_rows({differences.data(), n, 1}, options);
  const double norm = length(differences.data(), n);
  if (norm == 0) return {};
  rescale(1 / norm, n, differences.data());
  const auto score = [&](const PermutationBatch& batch) {
    for (Index g = 0; g < batch.count; ++g) {
      RandomStream random = batch.random(g);
      batch.statistics[g] = 0;
      for (const double value : differences) batch.statistics[g] += random_sign(random) * value;
    }
  };
  // Distances from an estimated mean are correlated, so their sum varies more than signs make it.
  const double observed = std::accumulate(differences.begin(), differences.end(), 0.0) *
                          std::sqrt(1 - 1 / static_cast<double>(n));
  Runner runner(execution);
  const PermutationPlan plan{options.n_permutations, options.seed, static_cast<double>(10 * n)};
  return significance({observed, permuted_statistics(plan, runner, score)});
}

std::vector<Comparison> compare_spreads(std::span<const double> squares,
                                        std::span<const double> leverages,
                                        std::span<const Index> groups,
                                        const PermutationOptions& options,
                                        const Execution& execution) {
  const Index n = std::ssize(squares);
  check_rows({squares.data(), n, 1}, options);
  check_size(leverages.size(), n, "leverages");
  check_size(groups.size(), n, "groups");
  const Index count = Units(groups, n).count();
  if (count < 2 || std::ranges::max(groups) >= count)
    fail("groups must hold 0, 1, … without gaps.");
  Values values(n);
  Values sums(count);
  Values sizes(count);
  Values freedom(count);
  for (Index i = 0; i < n; ++i) {
    if (!(leverages[i] >= 0 && leverages[i] < 1)) fail("leverages must be from 0 to below 1.");
    values[i] = squares[i] / (1 - leverages[i]);
    sums[groups[i]] += values[i];
    sizes[groups[i]] += 1;
    freedom[groups[i]] += 1 - leverages[i];
  }
  const Index width = count * (count - 1) / 2;
  require_memory(2.0 * sizeof(double) * static_cast<double>(width) *
                     static_cast<double>(options.n_permutations),
                 "Keeping n_permutations statistics for each pair of groups");
  std::vector<SpreadPair> pairs;
  for (Index a = 0; a < count; ++a) {
    for (Index b = a + 1; b < count; ++b) pairs.push_back({a, b, sums[a] + sums[b]});
  }

  // One order of all values permutes each pair's among themselves, whatever other groups hold.
  const auto score = [&](const PermutationBatch& batch) {
    std::vector<Index> order(n);
    std::vector<std::vector<std::pair<Index, double>>> ranked(count);
    for (Index g = 0; g < batch.count; ++g) {
      batch.random(g).shuffle(order, n);
      for (auto& list : ranked) list.clear();
      for (Index i = 0; i < n; ++i) ranked[groups[order[i]]].emplace_back(i, values[order[i]]);
      for (Index t = 0; t < width; ++t)
        batch.statistics[g * width + t] = pairs[t].difference(ranked);
    }
  };
  Runner runner(execution);
  const PermutationPlan plan{options.n_permutations, options.seed,
                             static_cast<double>(10 * n * count), width};
  const Values table = permuted_statistics(plan, runner, score);
  std::vector<NullDistribution> tests;
  for (Index t = 0; t < width; ++t) {
    const Index a = pairs[t].first;
    const Index b = pairs[t].second;
    // A variance is as uncertain as its degrees of freedom say, not its number of residuals.
    const double shrinkage =
        std::sqrt((1 / sizes[a] + 1 / sizes[b]) / (1 / freedom[a] + 1 / freedom[b]));
    tests.push_back(
        {shrinkage * pairs[t].relative(sums[a], sizes[a], sizes[b]), column_of(table, width, t)});
  }
  return compare_together(std::move(tests));
}

}  // namespace kendall_ext
