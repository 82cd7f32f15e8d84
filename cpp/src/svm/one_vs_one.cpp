#include "svm/one_vs_one.hpp"

#include <algorithm>
#include <numeric>

#include "support/checks.hpp"

namespace kendall_ext {

std::vector<Index> weighted_specimens(std::span<const double> weights, Index n) {
  std::vector<Index> ids;
  for (Index i = 0; i < n; ++i) {
    if (weights.empty() || weights[i] > 0) ids.push_back(i);
  }
  return ids;
}

void check_penalty(double C) {
  if (!(C >= 1e-100 && C <= 1e100)) {
    fail("C, and its product with each weight above 0, must be from 1e-100 to 1e100; got ", C, ".");
  }
}

void check_class_count(Index n_classes) {
  if (n_classes < 2 || n_classes > kMaxClasses) {
    fail("An SVM takes from 2 to ", kMaxClasses, " classes, got ", n_classes, ".");
  }
}

void check_svc(Index n, std::span<const Index> labels, Index n_classes, const SvcOptions& options,
               std::span<const double> weights) {
  check_class_count(n_classes);
  check_labels(labels, n, n_classes);
  check_weights(weights, n, "sample_weight");
  check_weights(options.class_weight, n_classes, "class_weight");
  check_penalty(options.C);
  check_kernel(options.kernel);
  check_solver(options.solver);
  // The gap at the start is 2, so a looser tolerance would accept a model that has learnt nothing.
  if (options.solver.tol > 1) fail("tol must be at most 1, got ", options.solver.tol, ".");
}

std::vector<ClassPair> class_pairs(Index n_classes) {
  std::vector<ClassPair> pairs;
  for (Index a = 0; a < n_classes; ++a) {
    for (Index b = a + 1; b < n_classes; ++b) pairs.push_back({a, b});
  }
  return pairs;
}

PairSolution solution_of(std::span<const Index> ids, const Variables& variables,
                         const SolverReport& report) {
  PairSolution solution{{}, {}, variables.intercept(), report};
  for (Index i = 0; i < variables.size(); ++i) {
    if (variables.beta[i] == 0) continue;
    solution.support.push_back(ids[i]);
    solution.coefficients.push_back(variables.beta[i]);
  }
  return solution;
}

TrainingSet::TrainingSet(std::span<const Index> ids, std::span<const Index> labels, Index n_classes,
                         const SvcOptions& options, std::span<const double> weights,
                         Index held_out_class)
    : members_(n_classes), class_weight_(options.class_weight), weights_(weights) {
  class_weight_.resize(n_classes, 1.0);
  for (const Index i : ids) {
    if ((weights.empty() || weights[i] > 0) && class_weight_[labels[i]] > 0) {
      members_[labels[i]].push_back(i);
    }
  }
  std::vector<double> counts(n_classes);
  for (Index c = 0; c < n_classes; ++c) {
    counts[c] = static_cast<double>(size(c) - (c == held_out_class && size(c) > 0 ? 1 : 0));
    if (counts[c] == 0) members_[c].clear();
  }
  const auto present = static_cast<double>(n_classes - std::ranges::count(counts, 0.0));
  if (present < 2) {
    fail("A training set has only one class with weight above 0; a classifier needs two.");
  }
  const double total = std::accumulate(counts.begin(), counts.end(), 0.0);
  for (Index c = 0; options.balanced && c < n_classes; ++c) {
    if (counts[c] > 0) class_weight_[c] *= total / (present * counts[c]);
  }
}

Problem TrainingSet::problem(ClassPair pair, double C) const {
  std::vector<Index> ids = members_[pair.first];
  ids.insert(ids.end(), members_[pair.second].begin(), members_[pair.second].end());
  std::vector<double> target(size(pair.first), first_sign());
  target.resize(ids.size(), -first_sign());
  Variables variables(target, 0);
  for (Index i = 0; i < variables.size(); ++i) {
    const double bound = C * class_weight_[i < size(pair.first) ? pair.first : pair.second] *
                         (weights_.empty() ? 1 : weights_[ids[i]]);
    check_penalty(bound);
    variables.bound(i, target[i] < 0 ? -bound : 0, target[i] < 0 ? 0 : bound);
  }
  return {std::move(ids), std::move(variables)};
}

void TrainingSet::raise_penalty(Solver& solver, ClassPair pair, double ratio) const {
  Variables& v = solver.variables;
  const auto target = [&](Index i) { return i < size(pair.first) ? first_sign() : -first_sign(); };
  Index n_free = 0;
  Index n_bounded = 0;
  for (Index i = 0; i < v.size(); ++i) {
    if (v.beta[i] != 0) ++(v.is_free(i) ? n_free : n_bounded);
  }
  // Variables on a bound tend to follow it, while those of a separable problem stay where they are.
  const double scale = n_bounded > n_free ? ratio : 1;
  for (Index i = 0; i < v.size(); ++i) {
    v.beta[i] *= scale;
    v.gradient[i] = target(i) - scale * (target(i) - v.gradient[i]);
    v.bound(i, v.lower[i] * ratio, v.upper[i] * ratio);
  }
}

void for_each_problem(std::span<const Index> sizes, double cache_megabytes, bool all_small,
                      Runner& runner, Callback<Index, std::span<double>> task) {
  std::vector<Index> order(sizes.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](Index i) { return std::pair(-sizes[i], i); });
  const auto work = [&](Index i) { return static_cast<double>(sizes[i] * sizes[i]); };
  double work_left = 0;
  for (const Index i : order) work_left += work(i);

  // A problem runs alone while it is too large a part of what is left to share the rest evenly.
  std::span<const Index> left = order;
  Buffer whole;
  while (!left.empty() && !all_small && sizes[left[0]] > Solver::kPlainSize &&
         work(left[0]) * 2 * runner.n_threads() > work_left) {
    if (whole.size() == 0) whole = Buffer(cache_length(sizes[left[0]], cache_megabytes));
    task(left[0], std::span(whole.data(), whole.size()));
    work_left -= work(left[0]);
    left = left.subspan(1);
  }
  whole = {};
  if (left.empty()) return;
  const Index team = std::min<Index>(runner.n_threads(), std::ssize(left));
  const Index length = cache_length(sizes[left[0]], cache_megabytes / static_cast<double>(team));
  std::vector<Buffer> caches(team);
  const double flops = 100 * work_left / static_cast<double>(left.size()) + 2e4;
  runner.parallel_for(std::ssize(left), flops, [&](Index i, int thread) {
    if (caches[thread].size() == 0) caches[thread] = Buffer(length);
    task(left[i], std::span(caches[thread].data(), length));
  });
}

void class_scores(const double* decisions, Index stride, Index n_classes, double* scores,
                  double bias) {
  if (n_classes == 2) {
    scores[0] = decisions[0] + bias;
    return;
  }
  double votes[kMaxClasses];
  std::fill_n(votes, n_classes, 0.0);
  std::fill_n(scores, n_classes, bias * static_cast<double>(n_classes - 1));
  for (Index a = 0; a < n_classes; ++a) {
    double sum = scores[a];
    double wins = votes[a];
    for (Index b = a + 1; b < n_classes; ++b, decisions += stride) {
      sum += *decisions;
      scores[b] -= *decisions;
      wins += static_cast<double>(*decisions >= -bias);
      votes[b] += static_cast<double>(*decisions < bias);
    }
    scores[a] = wins + sum / (3 * (std::abs(sum) + 1));
  }
}

Index best_class(const double* scores, Index n_classes) {
  if (n_classes == 2) return scores[0] > 0 ? 1 : 0;
  return std::max_element(scores, scores + n_classes) - scores;
}

}  // namespace kendall_ext
