#pragma once
#include <span>
#include <vector>

#include "kendall_ext/execution.hpp"
#include "kendall_ext/linear_algebra.hpp"

// Linear discriminant analysis of held-out class scores, with calibrated probabilities.

namespace kendall_ext {

struct ScoreLabels {
  std::span<const Index> labels;  ///< From 0, with every class in use.
  std::span<const Index>
      folds;  ///< From 0; equal for the specimens of one class that are held out together.
  std::span<const double> weights =
      {};  ///< Above 0, and only their ratios count. Empty means equal.
};

/// Classes with one covariance. Matrices are row-major (n_classes, n_classes).
struct ScoreModel {
  std::vector<double> whitening;  ///< Turns scores into units of within-class spread.
  std::vector<double> means;      ///< In those units.
  /// The factor on `closeness` that best predicts the labels, less what luck would explain.
  double confidence = 0;
  double loss = 0;  ///< The Brier score of the probabilities, before that allowance.
  std::vector<double> losses = {};  ///< Each specimen's part in it: their weighted mean is `loss`.
};

/// Writes −√(1 + d²) for each pair of a row of `points` and one of `means`: the log-likelihood of a
/// class, up to a factor. Near a mean it is the Gaussian's, and of equally likely classes the
/// nearest wins as in LDA. But scores have heavy tails, and −d²/2 would let a few outliers set the
/// factor for everyone.
void closeness(MatrixView points, MatrixView means, std::span<double> out,
               const Execution& execution = {});

/// Fits a model to each table of held-out `scores`, which is row-major (n, tables, n_classes).
/// @param fitted the same specimens' scores without holding them out.
/// @throws std::invalid_argument if holding out a fold always removes its whole class.
[[nodiscard]] std::vector<ScoreModel> fit_score_models(std::span<const double> scores,
                                                       std::span<const double> fitted,
                                                       const ScoreLabels& labels,
                                                       const LinearAlgebra& algebra = {},
                                                       const Execution& execution = {});

}  // namespace kendall_ext
