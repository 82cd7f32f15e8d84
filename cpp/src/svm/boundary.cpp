#include "svm/boundary.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <numeric>
#include <utility>

#include "support/checks.hpp"
#include "support/random.hpp"

namespace kendall_ext {
namespace {

// Groups are held out in this many batches at most. Each solution then has 95% of the specimens,
// and scores a held-out one nearly as the full solution scores a new one.
constexpr Index kMostBatches = 20;
// Holding out stops once this many groups are expected on the boundary's rarer side. The share
// outside is then within about a tenth of nu.
constexpr double kEnoughBeyond = 100;
// The tail below the lowest score is fitted to this many times √n scores.
constexpr double kTailPerRoot = 2;

struct Score {
  double value;
  double weight;
};

/// Each variable's group, as a number from 0 without holes.
std::vector<Index> group_numbers(std::span<const Index> ids, std::span<const Index> groups) {
  std::vector<Index> numbers(ids.size());
  std::ranges::transform(ids, numbers.begin(),
                         [&](Index i) { return groups.empty() ? i : groups[i]; });
  std::vector<Index> names = numbers;
  std::ranges::sort(names);
  names.erase(std::ranges::unique(names).begin(), names.end());
  for (Index& number : numbers) number = std::ranges::lower_bound(names, number) - names.begin();
  return numbers;
}

/// Solves without some variables, starting from the full solution, and appends their scores on its
/// scale.
/// @param order all variables, from the lowest score to the highest.
SolverReport score_without(Solver& solver, const Variables& full, std::span<const Index> order,
                           const std::function<bool(Index)>& is_out, const OneClassOptions& options,
                           std::vector<Score>& scores) {
  std::vector<double> beta = full.beta;
  double kept_weight = 0;
  for (Index i = 0; i < full.size(); ++i) {
    beta[i] = is_out(i) ? 0 : beta[i];
    kept_weight += is_out(i) ? 0 : full.upper[i];
  }
  // Σβ must be nu times the weight. The lowest scores make up a lack, and the highest give way.
  double lack = options.nu * kept_weight - std::accumulate(beta.begin(), beta.end(), 0.0);
  const bool rising = lack > 0;
  for (Index step = 0; step < full.size(); ++step) {
    const Index i = order[rising ? step : full.size() - 1 - step];
    if (is_out(i)) continue;
    const double before = beta[i];
    beta[i] = std::clamp(before + lack, 0.0, full.upper[i]);
    if (beta[i] == before + lack) break;
    lack -= beta[i] - before;
  }
  solver.variables = full;
  std::vector<Index> all(beta.size());
  std::iota(all.begin(), all.end(), 0);
  solver.move(all, beta);
  std::erase_if(all, std::not_fn(is_out));
  for (const Index i : all) solver.variables.bound(i, 0, 0);
  const SolverReport report = solver.solve(options.solver);
  const double scale = std::accumulate(full.upper.begin(), full.upper.end(), 0.0) / kept_weight;
  for (const Index i : all)
    scores.push_back({-scale * solver.variables.gradient[i], full.upper[i]});
  return report;
}

/// Sorts scores and joins the equal ones, so that a copy counts as weight does.
std::vector<Score> distinct(std::vector<Score> scores) {
  std::ranges::sort(scores, {}, [](Score score) { return std::pair(score.value, score.weight); });
  std::vector<Score> result;
  for (const Score& score : scores) {
    if (!result.empty() && score.value - result.back().value <= 1e-12 * std::abs(score.value)) {
      result.back().weight += score.weight;
    } else {
      result.push_back(score);
    }
  }
  return result;
}

/// The value below which a new score falls with probability `share`. It is below the i-th lowest of
/// n with probability i/(n + 1). Below the lowest, the tail is taken to be exponential.
///
/// Related scores tell less than independent ones, so n is the number of groups. But a few large
/// groups, such as two sites, count as enough to put two specimens below the value.
double predictive_quantile(const std::vector<Score>& scores, Index n_groups, double share) {
  const double n = std::min(static_cast<double>(scores.size()),
                            std::max(static_cast<double>(n_groups), 2 / share));
  double total = 0;
  for (const Score& score : scores) total += score.weight;
  double before = 0;
  std::vector<double> shares;
  for (const Score& score : scores) {
    shares.push_back((n * (before + score.weight / 2) / total + 0.5) / (n + 1));
    before += score.weight;
  }
  const Index above = std::ranges::lower_bound(shares, share) - shares.begin();
  if (above == std::ssize(scores)) return scores.back().value;
  if (above > 0) {
    const double part = (share - shares[above - 1]) / (shares[above] - shares[above - 1]);
    return std::lerp(scores[above - 1].value, scores[above].value, part);
  }
  const Index count =
      std::min(std::ssize(scores) - 1, static_cast<Index>(kTailPerRoot * std::sqrt(n)));
  double excess = 0;
  for (Index i = 0; i < count; ++i) excess += scores[count].value - scores[i].value;
  const double exponent = 1 / static_cast<double>(std::max<Index>(count, 1));
  return scores[0].value - excess * (std::pow(shares[0] / share, exponent) - 1);
}

}  // namespace

double held_out_boundary(Solver& solver, const OneClassOptions& options, SolverReport& report) {
  const std::vector<Index> groups = group_numbers(solver.ids(), options.groups);
  const Index n_groups = std::ranges::max(groups) + 1;
  if (n_groups < 2) {
    fail("The boundary is set by holding specimens out, but X has only 1 sample or group.");
  }
  const Variables full = solver.variables;
  std::vector<Index> order(groups.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](Index i) { return std::pair(-full.gradient[i], i); });

  const Index n_batches = std::min(n_groups, kMostBatches);
  const double beyond_each = std::min(options.nu, 1 - options.nu) * static_cast<double>(n_groups) /
                             static_cast<double>(n_batches);
  // Batches follow a fixed shuffle, so that the first few are a fair sample of periodic data.
  std::vector<Index> places(n_groups);
  RandomStream(0, 0).shuffle(places, n_groups);
  std::vector<Score> scores;
  for (Index batch = 0; batch < n_batches; ++batch) {
    if (beyond_each * static_cast<double>(batch) >= kEnoughBeyond) break;
    const auto is_out = [&](Index i) { return places[groups[i]] % n_batches == batch; };
    const SolverReport own = score_without(solver, full, order, is_out, options, scores);
    if (!own.converged) report.include(own);
  }

  // A stationary kernel's scores fall to 0 far from the specimens. On a logarithmic scale the
  // boundary stays above that, however far the tail is followed.
  const bool positive = is_stationary(options.kernel);
  for (Score& score : scores) {
    if (positive) score.value = std::log(std::max(score.value, std::numeric_limits<double>::min()));
  }
  const double quantile = predictive_quantile(distinct(std::move(scores)), n_groups, options.nu);
  return positive ? std::max(std::exp(quantile), std::numeric_limits<double>::min()) : quantile;
}

}  // namespace kendall_ext
