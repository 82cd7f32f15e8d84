#include "svm/mixed_precision.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <utility>

namespace kendall_ext {
namespace {

/// Single precision aims at this part of tol, so that its solution usually meets tol as it is.
constexpr double kHeadroom = 0.93;

/// The variables that could be the most violating in either direction, or violate at all, if each
/// approximate gradient were off by `factor` times its error bound, and by `slack` more.
std::vector<Index> doubtful(const Variables& v, const SingleKernel& kernel, double factor,
                            double slack) {
  double mass = 0;
  double shared = 0;
  for (Index i = 0; i < v.size(); ++i) {
    mass += std::abs(v.beta[i]);
    shared += std::abs(v.beta[i]) * kernel.error(i);
  }
  const auto [highest, lowest] = v.extremes();
  std::vector<Index> chosen;
  for (Index i = 0; i < v.size(); ++i) {
    const double error = factor * (shared + mass * kernel.error(i)) + slack;
    if (v.gradient[i] + v.up[i] + error >= std::min(highest, lowest) ||
        v.gradient[i] + v.down[i] - error <= std::max(highest, lowest)) {
      chosen.push_back(i);
    }
  }
  return chosen;
}

/// K·β for the kernel matrix of some shapes, of which one triangle is computed.
std::vector<double> symmetric_product(const KernelSource& source, std::span<const Index> ids,
                                      std::span<const double> beta, Runner& runner) {
  constexpr Index kMostStrips = 64;  // Each has a sum for every row.
  constexpr Index kWidth = 256;      // Columns whose values stay in the cache.
  const Index n = std::ssize(ids);
  const Index height = round_up(ceil_div(n, kMostStrips), kTileRows);
  const Index n_strips = ceil_div(n, height);
  Columns columns(source, ids, runner);
  columns.prepare();
  std::vector<std::vector<double>> sums(n_strips);
  const auto strip = [&](Index s, int) {
    const Index top = s * height;
    const Index bottom = std::min(n, top + height);
    std::vector<double>& sum = sums[s];  // For the rows from `top` on.
    sum.resize(n - top);
    Buffer values(kTileRows * kWidth);
    std::array<double*, kTileRows> rows{};
    for (Index r = 0; r < kTileRows; ++r) rows[r] = &values[r * kWidth];
    for (Index first = top; first < bottom; first += kTileRows) {
      const Index count = std::min(kTileRows, bottom - first);
      for (Index begin = first, end = 0; begin < n; begin = end) {
        runner.checkpoint();
        end = std::min(n, begin + (begin == first ? kTileRows : kWidth));
        columns.fill(ids.subspan(first, count), begin, end, rows.data());
        simd::routines().add_rows(rows.data(), &beta[first], count, end - begin, &sum[begin - top]);
        for (Index r = 0; begin > first && r < count; ++r) {
          sum[first + r - top] += simd::routines().dot(rows[r], &beta[begin], end - begin);
        }
      }
    }
  };
  runner.parallel_for(n_strips, static_cast<double>(100 * height * n), strip);
  std::vector<double> product(n);
  for (Index s = 0; s < n_strips; ++s) {
    for (Index i = s * height; i < n; ++i) product[i] += sums[s][i - s * height];
  }
  return product;
}

/// Some variables with their exact gradients. It reorders `subset` to put the nonzero ones first.
Problem exact_part(const KernelSource& source, const Problem& whole, std::span<const double> target,
                   std::vector<Index>& subset, Runner& runner) {
  const std::vector<double>& beta = whole.variables.beta;
  std::vector<Term<double>> inside;
  std::vector<Term<double>> outside;
  for (Index i = 0; i < std::ssize(beta); ++i) {
    if (beta[i] == 0) continue;
    (std::ranges::binary_search(subset, i) ? inside : outside).push_back({whole.ids[i], -beta[i]});
  }
  std::ranges::sort(subset, {}, [&](Index i) { return std::pair(beta[i] == 0, i); });
  Problem part{pick(whole.ids, subset), Variables(whole.variables, subset)};
  const std::span<const Index> ids = part.ids;
  double* gradient = part.variables.gradient.data();
  for (Index i = 0; i < std::ssize(subset); ++i) gradient[i] = target[subset[i]];

  if (!outside.empty()) Columns(source, ids, runner).accumulate(outside, gradient);
  if (inside.empty()) return part;
  const std::vector<double> product =
      symmetric_product(source, ids.first(inside.size()), part.variables.beta, runner);
  for (Index i = 0; i < std::ssize(inside); ++i) gradient[i] -= product[i];
  if (inside.size() < ids.size()) {
    Columns(source, ids.subspan(inside.size()), runner)
        .accumulate(inside, gradient + inside.size());
  }
  return part;
}

/// Takes over the values and exact gradients of some variables, and updates the other gradients.
void merge(const Variables& part, std::span<const Index> subset, const SingleKernel& kernel,
           std::span<const Index> all, Variables& whole, Runner& runner) {
  std::vector<Term<float>> moved;
  for (Index i = 0; i < part.size(); ++i) {
    const double change = part.beta[i] - whole.beta[subset[i]];
    if (change != 0) moved.push_back({subset[i], -change});
  }
  if (!moved.empty() && part.size() < whole.size()) {
    Columns(kernel, all, runner).accumulate(moved, whole.gradient.data());
  }
  for (Index i = 0; i < part.size(); ++i) {
    whole.set(subset[i], part.beta[i]);
    whole.gradient[subset[i]] = part.gradient[i];
  }
}

template <class Source>
SolverReport solve_with(const Source& source, Problem& problem, double tol, std::int64_t steps,
                        double share, std::span<double> cache, Runner& runner) {
  BasicSolver<Source> solver(source, problem.ids, std::move(problem.variables), cache, runner);
  const SolverReport report = solver.solve(tol, steps, share);
  problem.variables = std::move(solver.variables);
  return report;
}

}  // namespace

SolverReport solve_once(const KernelSource& source, Problem& problem, const SolverOptions& options,
                        double share, std::span<double> cache, Runner& runner) {
  Variables& variables = problem.variables;
  const std::int64_t allowed = allowed_steps(options, variables.size());
  const std::optional<SingleKernel> kernel =
      variables.size() > Solver::kPlainSize
          ? SingleKernel::of(source.shapes, problem.ids, source.formula, runner)
          : std::nullopt;
  if (!kernel) return solve_with(source, problem, options.tol, allowed, share, cache, runner);

  const std::vector<double> target = variables.gradient;
  Problem rough{std::vector<Index>(variables.size()), variables};
  std::iota(rough.ids.begin(), rough.ids.end(), 0);
  SolverReport report =
      solve_with(*kernel, rough, kHeadroom * options.tol, allowed, 0.9 * share, cache, runner);
  problem.variables = std::move(rough.variables);

  // The subset is chosen more widely than it is checked, so that one round nearly always does.
  for (int round = 0;; ++round) {
    const double factor = std::ldexp(1.25, 2 * round);
    std::vector<Index> subset = doubtful(variables, *kernel, factor, 4 * report.gap);
    Problem part = exact_part(source, problem, target, subset, runner);
    const std::int64_t taken = report.n_iter;
    report = solve_with(source, part, options.tol, allowed - taken, 0, cache, runner);
    report.n_iter += taken;
    merge(part.variables, subset, *kernel, rough.ids, variables, runner);
    std::ranges::sort(subset);
    if (std::ranges::includes(subset, doubtful(variables, *kernel, 1, 0))) break;
  }
  runner.advance(0.1 * share);
  return report;
}

}  // namespace kendall_ext
