#pragma once
#include <vector>

#include "kendall_ext/score_model.hpp"

namespace kendall_ext {

/// The labels of a sample, and what holding out each specimen's fold leaves of its class.
///
/// Weights say how much a specimen matters, not how often it was seen, so their scale is removed.
struct ScoreClasses {
  explicit ScoreClasses(const ScoreLabels& given);

  [[nodiscard]] Index size() const { return std::ssize(counts); }

  /// Score b of a perfect member of class a: high on its own score alone.
  [[nodiscard]] double ideal(Index a, Index b) const { return (a == b ? 1 : 0) - shares[b]; }

  std::span<const Index> labels;
  std::span<const Index> folds;
  std::vector<double> weights;           ///< They average 1.
  std::vector<double> weights_in_class;  ///< They average 1 in each class.
  std::vector<double> counts;
  std::vector<double> shares;        ///< Of the weight.
  std::vector<double> fold_weights;  ///< Sums of weights_in_class.
  std::vector<Index> known;          ///< The specimens whose class outlasts their fold.
  std::vector<Index> unknown;        ///< Their scores come from a model that never saw their class.
  std::vector<double> known_counts;
  std::vector<double> known_shares;  ///< Each known specimen's share of all their weight.
};

}  // namespace kendall_ext
