#include "stats/permutations.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <utility>

#include "support/memory.hpp"

namespace kendall_ext {
namespace {

using Values = std::vector<double>;

constexpr double kRounding = 1e-11;  // Statistics this close, relatively, differ by rounding only.
constexpr double kBatchFlops = 1e9;  // A fraction of a second, so that Ctrl-C is answered soon.

double mean_value(const Values& values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

double variance_of(const Values& values) {
  const double mean = mean_value(values);
  double sum = 0;
  for (const double value : values) sum += (value - mean) * (value - mean);
  return sum / static_cast<double>(values.size());
}

/// (yᵖ − 1)/p from the logarithms of y.
Values box_cox(Values logs, double power) {
  constexpr double kNearlyZero = 1e-6;      // Below this power the logarithm itself is as exact.
  constexpr double kLargestExponent = 300;  // Keeps the squares finite.
  if (std::abs(power) < kNearlyZero) return logs;
  for (double& value : logs) {
    value = (std::exp(std::min(power * value, kLargestExponent)) - 1) / power;
  }
  return logs;
}

/// The power of greatest likelihood. For logarithms of mean 0 it is the one of least variance, and
/// the variance is convex in it, so a golden-section search finds it.
double box_cox_power(const Values& logs) {
  constexpr double kLimit = 5;         // The usual range of powers.
  constexpr double kPrecision = 1e-3;  // Moves Z by less than the choice of permutations does.
  constexpr double kGolden = std::numbers::phi - 1;
  double from = -kLimit;
  double to = kLimit;
  double best = from + kGolden * (to - from);
  double least = variance_of(box_cox(logs, best));
  while (std::abs(to - from) > kPrecision) {
    const double trial = to + kGolden * (from - to);
    const double variance = variance_of(box_cox(logs, trial));
    if (variance < least) {
      to = std::exchange(best, trial);
      least = variance;
    } else {
      from = std::exchange(to, trial);
    }
  }
  return best;
}

}  // namespace

void check_permutations(Index count, Index least) {
  if (count < least) fail("n_permutations must be at least ", least, ", got ", count, ".");
}

Units::Units(std::span<const Index> codes, Index n) : starts_(1), members_(n) {
  if (!codes.empty()) check_size(codes.size(), n, "groups");
  std::vector<Index> unit_of_code(n, -1);
  std::vector<Index> unit_of(n);
  for (Index i = 0; i < n; ++i) {
    const Index code = codes.empty() ? i : codes[i];
    if (code < 0 || code >= n)
      fail("groups must hold codes from 0 to ", n - 1, ", got ", code, ".");
    if (unit_of_code[code] < 0) {
      unit_of_code[code] = count();
      starts_.push_back(0);
    }
    unit_of[i] = unit_of_code[code];
    ++starts_[unit_of[i] + 1];
  }
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  std::vector<Index> next = starts_;
  for (Index i = 0; i < n; ++i) members_[next[unit_of[i]]++] = i;
}

Shuffle::Shuffle(Units units, std::span<const Index> strata)
    : units_(std::move(units)), sorted_(units_.count()) {
  if (!strata.empty()) check_size(strata.size(), units_.count(), "strata");
  const auto kind = [&](Index unit) {
    return std::pair(strata.empty() ? 0 : strata[unit], units_[unit].size());
  };
  std::iota(sorted_.begin(), sorted_.end(), Index{0});
  std::ranges::sort(sorted_, {}, [&](Index unit) { return std::pair(kind(unit), unit); });
  for (Index i = 1; i <= units_.count(); ++i) {
    if (i == units_.count() || kind(sorted_[i]) != kind(sorted_[i - 1])) ends_.push_back(i);
  }
}

void Shuffle::draw(RandomStream& random, std::span<Index> order) const {
  if (units_.count() == size() && ends_.size() == 1) {
    random.shuffle(order, size());
    return;
  }
  std::iota(order.begin(), order.end(), Index{0});
  Index i = 0;
  for (const Index end : ends_) {
    for (; i < end; ++i) {  // Fisher–Yates, on whole units.
      const auto step = static_cast<Index>(random.uniform() * static_cast<double>(end - i));
      const auto here = units_[sorted_[i]];
      const auto there = units_[sorted_[i + step]];
      for (std::size_t r = 0; r < here.size(); ++r) std::swap(order[here[r]], order[there[r]]);
    }
  }
}

std::vector<Index> PermutationBatch::orders(const Shuffle& shuffle) const {
  std::vector<Index> all(count * shuffle.size());
  for (Index j = 0; j < count; ++j) {
    RandomStream stream = random(j);
    shuffle.draw(stream, std::span(all).subspan(j * shuffle.size(), shuffle.size()));
  }
  return all;
}

Values permuted_statistics(const PermutationPlan& plan, Runner& runner,
                           Callback<const PermutationBatch&> score) {
  const auto total = static_cast<double>(plan.count);
  require_memory(sizeof(double) * total * static_cast<double>(plan.width),
                 "Keeping the statistics of n_permutations permutations");
  Values statistics(plan.count * plan.width);
  const auto affordable = static_cast<Index>(kBatchFlops / std::max(plan.flops, 1.0));
  const Index size = std::clamp(affordable, Index{1}, plan.batch_size);
  const auto run_batch = [&](Index index, int thread) {
    const Index first = index * size;
    const Index count = std::min(size, plan.count - first);
    score({plan.seed, first, count, thread, statistics.data() + first * plan.width});
    runner.advance(plan.progress * static_cast<double>(count) / total);
  };
  runner.parallel_for(ceil_div(plan.count, size), plan.flops * static_cast<double>(size),
                      run_batch);
  return statistics;
}

Values column_of(std::span<const double> table, Index width, Index column) {
  Values values(std::ssize(table) / width);
  for (Index i = 0; i < std::ssize(values); ++i) values[i] = table[i * width + column];
  return values;
}

double permutation_pvalue(double observed, std::span<const double> permuted, double tie) {
  const double bar =
      std::isinf(observed) ? observed : observed - std::max(tie, kRounding * std::abs(observed));
  // An undefined statistic counts as reaching the bar, so that it cannot make a result significant.
  const auto reached = std::ranges::count_if(permuted, [bar](double v) { return !(v < bar); });
  return static_cast<double>(reached + 1) / static_cast<double>(permuted.size() + 1);
}

double effect_size(double observed, std::span<const double> permuted) {
  if (!std::isfinite(observed)) return observed;
  Values logs;
  std::ranges::copy_if(permuted, std::back_inserter(logs),
                       [](double v) { return std::isfinite(v); });
  logs.push_back(observed);
  const auto [lowest, highest] = std::ranges::minmax(logs);
  if (highest - lowest <= kRounding * std::abs(highest)) return 0;
  constexpr double kMargin = 1e-4;  // Of the range: the transformation needs positive values.
  const double shift = lowest > 0 ? 0 : kMargin * (highest - lowest) - lowest;
  for (double& value : logs) value = std::log(value + shift);

  const double observed_log = logs.back();
  logs.pop_back();
  const double centre = mean_value(logs);
  for (double& value : logs) value -= centre;
  const double power = variance_of(logs) > kRounding * kRounding ? box_cox_power(logs) : 1;
  logs.push_back(observed_log - centre);
  const Values normal = box_cox(std::move(logs), power);
  return (normal.back() - mean_value(normal)) / std::sqrt(variance_of(normal));
}

}  // namespace kendall_ext
