#pragma once
#include <span>
#include <vector>

#include "kendall_ext/svm.hpp"

// Held-out decisions of the classifier in svm.hpp over a grid of gamma and C. Distances are shared
// if they fit in half the cache, and each C starts from the solution for the one below. An unset
// gamma is resolved once on all the shapes, which uses no labels. Everything else, balanced class
// weights included, is what a separate fit on each training set would use.

namespace kendall_ext {

struct Fold {
  std::vector<Index> train;
  std::vector<Index> test;
};

/// An empty list means the one value in SvcOptions.
struct SvcGrid {
  std::vector<double> gammas = {};
  std::vector<double> Cs = {};
};

struct HeldOutScores {
  /// SvcModel::decision_function for every held-out specimen, fold after fold:
  /// row-major (Cs, gammas, specimens, n_classes), or without the last axis for two classes.
  std::vector<double> scores;
  SolverReport report;
};

[[nodiscard]] HeldOutScores cross_validate_svc(ShapesView shapes, std::span<const Index> labels,
                                               Index n_classes, std::span<const Fold> folds,
                                               const SvcGrid& grid, const SvcOptions& options = {},
                                               std::span<const double> weights = {},
                                               const Execution& execution = {});

/// Holds out each specimen in turn. Only the class pairs in which it is a support shape are solved
/// again, starting from the full solution. On a grid of one, a specimen whose class the solver's
/// tolerance could change is refitted from scratch, so the classes are those of n separate fits.
[[nodiscard]] HeldOutScores leave_one_out_svc(ShapesView shapes, std::span<const Index> labels,
                                              Index n_classes, const SvcGrid& grid = {},
                                              const SvcOptions& options = {},
                                              std::span<const double> weights = {},
                                              const Execution& execution = {});

}  // namespace kendall_ext
