#include "svm/trial.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "svm/mixed_precision.hpp"

namespace kendall_ext {

Trial::Trial(const KernelSource& source, TrainingSet training, std::vector<double> penalties,
             std::vector<Index> test, bool hold_out, bool as_fit, std::span<const Index> labels)
    : source_(source),
      training_(std::move(training)),
      penalties_(std::move(penalties)),
      test_(std::move(test)),
      as_fit_(as_fit),
      labels_(labels),
      n_classes_(std::ssize(training_.class_weight())),
      pairs_(class_pairs(n_classes_)),
      solutions_(penalties_.size() * pairs_.size()),
      refits_(hold_out ? penalties_.size() * test_.size() * n_classes_ : 0,
              std::numeric_limits<double>::quiet_NaN()) {}

Index Trial::refit_at(Index c, Index t, ClassPair pair) const {
  const Index other = labels_[test_[t]] == pair.first ? pair.second : pair.first;
  return (c * std::ssize(test_) + t) * n_classes_ + other;
}

SolverReport Trial::solve(Index p, Index part, Index n_parts, const SolverOptions& options,
                          double share, std::span<double> cache, Runner& runner) {
  const Index n_penalties = std::ssize(penalties_);
  SolverReport report;
  if (!training_.is_solvable(pairs_[p])) {
    for (Index c = 0; part == 0 && c < n_penalties; ++c) {
      solutions_[c * n_pairs() + p].intercept = training_.constant_decision(pairs_[p]);
    }
    runner.advance(share);
    return report;
  }
  share /= static_cast<double>(n_penalties);
  Problem problem = training_.problem(pairs_[p], penalties_[0]);
  if (as_fit_) {
    report = solve_once(source_, problem, options, share, cache, runner);
    solutions_[p] = solution_of(problem.ids, problem.variables, report);
    return report;
  }
  Solver solver(source_, std::move(problem.ids), std::move(problem.variables), cache, runner);
  for (Index c = 0; c < n_penalties; ++c) {
    if (c > 0) training_.raise_penalty(solver, pairs_[p], penalties_[c] / penalties_[c - 1]);
    const SolverReport full = solver.solve(options, refits_.empty() ? share : 0);
    if (part == 0) {
      solutions_[c * n_pairs() + p] = solution_of(solver.ids(), solver.variables, full);
      report.include(full);
    }
    if (refits_.empty()) continue;
    report.include(hold_out_each(solver, p, c, part, n_parts, options, share, runner));
  }
  return report;
}

SolverReport Trial::hold_out_each(Solver& solver, Index p, Index c, Index part, Index n_parts,
                                  const SolverOptions& options, double share, Runner& runner) {
  const Variables full = solver.variables;
  // Without free variables the intercept is the middle of an interval that any specimen may bound.
  bool any_free = false;
  for (Index v = 0; v < full.size(); ++v) any_free = any_free || full.is_free(v);
  std::vector<std::pair<Index, Index>> refits;  // Variable and position in the test set.
  for (Index v = 0; v < full.size(); ++v) {
    if (full.beta[v] == 0 && any_free) continue;
    const auto found = std::ranges::lower_bound(test_, solver.ids()[v]);
    if (found != test_.end() && *found == solver.ids()[v]) {
      refits.emplace_back(v, found - test_.begin());
    }
  }
  if (refits.empty()) runner.advance(share);
  SolverReport report;
  for (Index r = part; r < std::ssize(refits); r += n_parts) {
    runner.checkpoint();
    const auto [v, t] = refits[r];
    solver.hold_out(v);
    report.include(solver.solve(options));
    const double target = full.upper[v] > 0 ? 1 : -1;
    refits_[refit_at(c, t, pairs_[p])] =
        target - solver.variables.gradient[v] + solver.variables.intercept();
    solver.variables = full;
    runner.advance(share * static_cast<double>(n_parts) / static_cast<double>(refits.size()));
  }
  return report;
}

void Trial::score(Runner& runner, Callback<Index, Index, const double*, Index> consume) const {
  // Each support shape's kernel values are computed once, for all pairs and penalties.
  std::vector<Index> support;
  std::vector<Index> position(source_.shapes.size(), -1);
  for (const PairSolution& solution : solutions_) {
    for (const Index i : solution.support) {
      if (position[i] >= 0) continue;
      position[i] = std::ssize(support);
      support.push_back(i);
    }
  }
  const Index n_test = std::ssize(test_);
  const Index n_support = std::ssize(support);
  const Index width = std::clamp<Index>(round_up(32768 / (n_support + n_pairs()), 32), 32, 256);
  Columns columns(source_, test_, runner);
  columns.prepare();
  const auto flops = static_cast<double>(300 * n_support * width);
  runner.parallel_for(ceil_div(n_test, width), flops, [&](Index task, int) {
    const Index begin = task * width;
    const Index count = std::min(width, n_test - begin);
    Buffer kernel(n_support * count);
    std::array<double*, kTileRows> targets{};
    for (Index first = 0; first < n_support; first += kTileRows) {
      const Index n_rows = std::min(kTileRows, n_support - first);
      for (Index r = 0; r < n_rows; ++r) targets[r] = &kernel[(first + r) * count];
      columns.fill(std::span(support).subspan(first, n_rows), begin, begin + count, targets.data());
    }
    Buffer decisions(n_pairs() * count);
    std::vector<const double*> rows;
    for (Index c = 0; c < std::ssize(penalties_); ++c) {
      for (Index p = 0; p < n_pairs(); ++p) {
        const PairSolution& solution = solutions_[c * n_pairs() + p];
        double* out = &decisions[p * count];
        std::fill_n(out, count, solution.intercept);
        rows.clear();
        for (const Index i : solution.support) rows.push_back(&kernel[position[i] * count]);
        simd::routines().add_rows(rows.data(), solution.coefficients.data(), std::ssize(rows),
                                  count, out);
        for (Index t = begin; !refits_.empty() && t < begin + count; ++t) {
          const Index label = labels_[test_[t]];
          if (label != pairs_[p].first && label != pairs_[p].second) continue;
          const double refit = refits_[refit_at(c, t, pairs_[p])];
          if (!std::isnan(refit)) out[t - begin] = refit;
        }
      }
      for (Index t = 0; t < count; ++t) consume(c, begin + t, &decisions[t], count);
    }
  });
}

}  // namespace kendall_ext
