#pragma once
#include <cmath>
#include <span>
#include <utility>
#include <vector>

#include "kendall_ext/svm.hpp"
#include "svm/solver.hpp"

// What fitting, prediction and cross-validation share about classifiers of class pairs.

namespace kendall_ext {

/// The specimens with a weight above 0, or all n without weights.
[[nodiscard]] std::vector<Index> weighted_specimens(std::span<const double> weights, Index n);

/// Checks that C is usable: every product with it must stay far inside the range of a double.
void check_penalty(double C);

void check_class_count(Index n_classes);

/// Checks all arguments of a classifier but the shapes.
void check_svc(Index n, std::span<const Index> labels, Index n_classes, const SvcOptions& options,
               std::span<const double> weights);

struct ClassPair {
  Index first;
  Index second;
};

[[nodiscard]] std::vector<ClassPair> class_pairs(Index n_classes);

/// The decision function of one class pair.
struct PairSolution {
  std::vector<Index> support;
  std::vector<double> coefficients;
  double intercept = 0;
  SolverReport report;
};

/// The nonzero variables and the intercept of a solved problem.
[[nodiscard]] PairSolution solution_of(std::span<const Index> ids, const Variables& variables,
                                       const SolverReport& report);

/// The specimens of one fit, by class, with their factors on C.
class TrainingSet {
 public:
  /// @param held_out_class a class that counts one specimen less in balanced weights, or −1.
  /// @throws std::invalid_argument if fewer than two classes have weight.
  TrainingSet(std::span<const Index> ids, std::span<const Index> labels, Index n_classes,
              const SvcOptions& options, std::span<const double> weights,
              Index held_out_class = -1);

  [[nodiscard]] Index size(Index label) const { return std::ssize(members_[label]); }
  [[nodiscard]] Index size(ClassPair pair) const { return size(pair.first) + size(pair.second); }
  [[nodiscard]] const std::vector<double>& class_weight() const { return class_weight_; }

  /// The target, +1 or −1, of the pair's first class.
  [[nodiscard]] double first_sign() const { return members_.size() == 2 ? -1 : 1; }

  /// Whether both classes have specimens. If not, the decision is constant_decision.
  [[nodiscard]] bool is_solvable(ClassPair pair) const {
    return size(pair.first) > 0 && size(pair.second) > 0;
  }
  [[nodiscard]] double constant_decision(ClassPair pair) const {
    return first_sign() * ((size(pair.first) > 0 ? 1 : 0) - (size(pair.second) > 0 ? 1 : 0));
  }

  /// The pair's variables at β = 0, with the bounds for this C.
  [[nodiscard]] Problem problem(ClassPair pair, double C) const;

  /// Multiplies the bounds of a solved pair by `ratio` ≥ 1, and scales β into a good start.
  void raise_penalty(Solver& solver, ClassPair pair, double ratio) const;

 private:
  std::vector<std::vector<Index>> members_;
  std::vector<double> class_weight_;
  std::span<const double> weights_;
};

/// Calls task(i, cache) for problems of the given sizes, largest first. Large problems run one at
/// a time with threads inside, and the others side by side, sharing the cache between them.
/// @param all_small runs every problem side by side, for work that has no threads inside.
void for_each_problem(std::span<const Index> sizes, double cache_megabytes, bool all_small,
                      Runner& runner, Callback<Index, std::span<double>> task);

/// The number of scores per specimen: one for two classes, and otherwise one per class.
[[nodiscard]] inline Index score_width(Index n_classes) { return n_classes == 2 ? 1 : n_classes; }

/// Turns one specimen's pair decisions, `stride` apart, into its scores.
/// @param bias is added to every decision in favour of the class being scored.
void class_scores(const double* decisions, Index stride, Index n_classes, double* scores,
                  double bias = 0);

/// The class that the scores pick.
[[nodiscard]] Index best_class(const double* scores, Index n_classes);

}  // namespace kendall_ext
