#pragma once
#include <algorithm>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "kendall_ext/classifier.hpp"
#include "kendall_ext/discriminant.hpp"
#include "kendall_ext/typicality.hpp"

// Every kind of model behind one call, for Classifier, Session and Python alike. Whatever runs in
// such a call takes its temporaries from support/scratch.hpp.

namespace kendall_ext {

struct Request : Outputs {
  /// For a call with one answer. If not null, it is set where an imputer cannot place a landmark,
  /// and nothing is thrown.
  bool* declined = nullptr;
};

struct Predictor {
  Index n_classes = 0;  ///< 0 for a regression.
  Index n_scores = 0;
  bool has_probabilities = false;
  bool scores_are_probabilities = false;
  bool has_typicality = false;
  bool takes_gaps = false;
  Index clip_length = 0;  ///< Above 0, the shapes of a call are the frames of one clip.

  /// Fills the outputs that are not empty. They have the right sizes.
  std::function<void(ShapesView, const Request&, const Execution&)> answer = nullptr;

  // Only a model from a file knows these.
  Index k = 0;
  Index m = 0;
  std::vector<std::string> classes = {};

  /// The number of answers for some shapes.
  [[nodiscard]] Index n_answers(ShapesView shapes) const { return clip_length > 0 ? 1 : shapes.n; }

  /// Checks the outputs, and answers.
  void evaluate(ShapesView shapes, const Outputs& out, const Execution& execution) const;
};

/// @param by_pair whether the scores are the decisions of the class pairs.
[[nodiscard]] Predictor svc_predictor(const SvcModel& model, bool by_pair);

[[nodiscard]] Predictor discriminant_predictor(const DiscriminantModel& model);

[[nodiscard]] Predictor regression_predictor(const KernelExpansion& function);

/// Class 1 where the function is at least 0, and otherwise class 0.
[[nodiscard]] Predictor one_class_predictor(const KernelExpansion& function);

/// Adds the typicality of each shape in the class that a model gives it.
[[nodiscard]] Predictor with_typicality(Predictor model, Typicality typicality);

/// Writes the position of the first largest value in each row of a table, for as many as are
/// wanted.
inline void pick_largest(std::span<const double> table, Index width, std::span<Index> labels) {
  for (Index i = 0; i < std::ssize(labels); ++i) {
    const std::span row = table.subspan(i * width, width);
    labels[i] = std::ranges::max_element(row) - row.begin();
  }
}

/// Fills the outputs of a model whose scores are its probabilities.
inline void write_probabilities(std::span<const double> table, Index width, const Outputs& out) {
  pick_largest(table, width, out.labels);
  if (!out.scores.empty()) std::ranges::copy(table, out.scores.begin());
  if (!out.probabilities.empty()) std::ranges::copy(table, out.probabilities.begin());
}

}  // namespace kendall_ext
