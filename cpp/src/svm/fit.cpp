#include <algorithm>
#include <cmath>
#include <numeric>
#include <type_traits>

#include "kendall_ext/svm.hpp"
#include "support/checks.hpp"
#include "support/gather.hpp"
#include "svm/boundary.hpp"
#include "svm/mixed_precision.hpp"
#include "svm/one_vs_one.hpp"

namespace kendall_ext {
namespace {

/// The kernel of one fit. Distances that gamma needs are kept for the solver.
struct FittedKernel {
  Buffer squared;
  Kernel kernel;
  KernelSource source;

  FittedKernel(const Records& records, std::span<const Index> ids, const Kernel& given,
               Runner& runner)
      : squared(needs_all_pairs(given, records.size()) && std::ssize(ids) == records.size()
                    ? Buffer(records.size() * records.size())
                    : Buffer()),
        kernel(squared.data() ? fit_with_all_pairs(records, given, squared.data(), runner)
                              : fit_kernel(records, ids, given, runner)),
        source{records, kernel_formula(kernel), squared.data()} {}
};

/// Joins the pairs' solutions into one list of support shapes, class by class.
void collect(std::span<const PairSolution> solutions, std::span<const Index> labels,
             Index n_classes, SvcFit& fit) {
  std::vector<Index> position(labels.size(), -1);
  for (const PairSolution& solution : solutions) {
    for (const Index i : solution.support) position[i] = 0;
  }
  fit.parameters.n_support.resize(n_classes);
  for (Index i = 0; i < std::ssize(labels); ++i) {
    if (position[i] < 0) continue;
    fit.support.push_back(i);
    ++fit.parameters.n_support[labels[i]];
  }
  std::ranges::sort(fit.support, {}, [&](Index i) { return std::pair(labels[i], i); });
  for (Index s = 0; s < std::ssize(fit.support); ++s) position[fit.support[s]] = s;

  const Index size = std::ssize(fit.support) * (n_classes - 1);
  require_memory(24.0 * static_cast<double>(size), "The table of coefficients");
  fit.parameters.coefficients.resize(size);
  const PairSolution* solution = solutions.data();
  for (const ClassPair pair : class_pairs(n_classes)) {
    for (Index s = 0; s < std::ssize(solution->support); ++s) {
      const Index i = solution->support[s];
      const Index other = labels[i] == pair.first ? pair.second - 1 : pair.first;
      fit.parameters.coefficients[position[i] * (n_classes - 1) + other] =
          solution->coefficients[s];
    }
    fit.parameters.intercept.push_back(solution->intercept);
    fit.reports.push_back(solution++->report);
  }
}

/// Fits one kernel expansion.
/// @param start gives the variables for the specimens that have weight, and their starting values.
template <class Options, class Start>
SvmFit fit_single(ShapesView shapes, const Options& options, std::span<const double> weights,
                  const Execution& execution, const Start& start) {
  Runner runner(execution);
  check_solver(options.solver);
  const Records records(shapes, "X", equivalence_of(options.kernel), runner);
  check_weights(weights, shapes.n, "sample_weight");
  const std::vector<Index> ids = weighted_specimens(weights, shapes.n);
  std::vector<double> beta(ids.size());
  Variables variables = start(ids, beta);
  const FittedKernel fitted(records, ids, options.kernel, runner);
  Buffer cache(cache_length(std::ssize(ids), options.solver.cache_size));
  const std::span memory(cache.data(), cache.size());
  PairSolution solution;
  if constexpr (std::is_same_v<Options, OneClassOptions>) {
    Solver solver(fitted.source, ids, std::move(variables), memory, runner);
    solver.move(weighted_specimens({}, std::ssize(ids)), beta);
    solution = solution_of(ids, solver.variables, solver.solve(options.solver, 1));
    solution.intercept = -held_out_boundary(solver, options, solution.report);
  } else {
    Problem problem{ids, std::move(variables)};
    const SolverReport report =
        solve_once(fitted.source, problem, options.solver, 1, memory, runner);
    solution = solution_of(ids, problem.variables, report);
  }
  if (solution.support.empty()) {
    solution.support = {ids[0]};
    solution.coefficients = {0.0};
  }
  return {fitted.kernel, solution.support, solution.coefficients, solution.intercept,
          solution.report};
}

}  // namespace

SvcFit fit_svc(ShapesView shapes, std::span<const Index> labels, Index n_classes,
               const SvcOptions& options, std::span<const double> weights,
               const Execution& execution) {
  Runner runner(execution);
  const Records records(shapes, "X", equivalence_of(options.kernel), runner);
  check_svc(shapes.n, labels, n_classes, options, weights);
  const std::vector<Index> ids = weighted_specimens(weights, shapes.n);
  const TrainingSet training(ids, labels, n_classes, options, weights);
  SvcFit fit;
  fit.class_weight = training.class_weight();
  const FittedKernel fitted(records, ids, options.kernel, runner);
  fit.parameters.kernel = fitted.kernel;

  const std::vector<ClassPair> pairs = class_pairs(n_classes);
  std::vector<Index> sizes(pairs.size());
  std::ranges::transform(pairs, sizes.begin(), [&](ClassPair pair) { return training.size(pair); });
  const double total = std::accumulate(sizes.begin(), sizes.end(), 0.0);
  std::vector<PairSolution> solutions(pairs.size());
  const auto solve = [&](Index p, std::span<double> cache) {
    if (!training.is_solvable(pairs[p])) {
      solutions[p].intercept = training.constant_decision(pairs[p]);
      return;
    }
    Problem problem = training.problem(pairs[p], options.C);
    const double share = static_cast<double>(sizes[p]) / total;
    const SolverReport report =
        solve_once(fitted.source, problem, options.solver, share, cache, runner);
    solutions[p] = solution_of(problem.ids, problem.variables, report);
  };
  for_each_problem(sizes, options.solver.cache_size, false, runner, solve);
  collect(solutions, labels, n_classes, fit);
  return fit;
}

SvmFit fit_svr(ShapesView shapes, std::span<const double> targets, const SvrOptions& options,
               std::span<const double> weights, const Execution& execution) {
  // An offset in y moves only the intercept, but left in the gradients it would cost their digits.
  double offset = 0;
  const auto start = [&](std::span<const Index> ids, std::span<double>) {
    check_size(targets.size(), shapes.n, "y");
    check_non_negative(options.epsilon, "epsilon");
    std::vector<double> chosen;
    for (const Index i : ids) {
      if (!(std::abs(targets[i]) <= 1e100)) fail("y is ", targets[i], " for specimen ", i, ".");
      chosen.push_back(targets[i]);
    }
    // The point of y's range that is nearest to 0, which leaves no target larger than it was.
    offset = std::clamp(0.0, std::ranges::min(chosen), std::ranges::max(chosen));
    for (double& target : chosen) target -= offset;
    Variables variables(chosen, options.epsilon);
    for (Index i = 0; i < variables.size(); ++i) {
      const double bound = options.C * (weights.empty() ? 1 : weights[ids[i]]);
      check_penalty(bound);
      variables.bound(i, -bound, bound);
    }
    return variables;
  };
  SvmFit fit = fit_single(shapes, options, weights, execution, start);
  fit.intercept += offset;
  return fit;
}

SvmFit fit_one_class(ShapesView shapes, const OneClassOptions& options,
                     std::span<const double> weights, const Execution& execution) {
  const auto start = [&](std::span<const Index> ids, std::span<double> beta) {
    if (!(options.nu > 0 && options.nu <= 1)) {
      fail("nu must be above 0 and at most 1, got ", options.nu, ".");
    }
    if (!options.groups.empty()) check_size(options.groups.size(), shapes.n, "groups");
    Variables variables(beta, 0);  // The targets are 0, as beta still is.
    double left = 0;
    for (Index i = 0; i < variables.size(); ++i) {
      variables.bound(i, 0, weights.empty() ? 1 : weights[ids[i]]);
      if (variables.upper[i] > 1e100) fail("sample_weight must be at most 1e100.");
      left += variables.upper[i];
    }
    left *= options.nu;
    for (Index i = 0; i < variables.size(); ++i) {
      beta[i] = std::min(left, variables.upper[i]);
      left -= beta[i];
    }
    return variables;
  };
  return fit_single(shapes, options, weights, execution, start);
}

SvcModel SvcFit::model(ShapesView training_shapes, const Execution& execution) const {
  const std::vector<double> copy = gather_shapes(training_shapes, support);
  return {{copy.data(), std::ssize(support), training_shapes.k, training_shapes.m},
          parameters,
          execution};
}

KernelExpansion SvmFit::model(ShapesView training_shapes, const Execution& execution) const {
  const std::vector<double> copy = gather_shapes(training_shapes, support);
  return {{copy.data(), std::ssize(support), training_shapes.k, training_shapes.m},
          kernel,
          coefficients,
          std::span(&intercept, 1),
          execution};
}

}  // namespace kendall_ext
