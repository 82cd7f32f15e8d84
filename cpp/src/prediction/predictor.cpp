#include "prediction/predictor.hpp"

#include <memory>
#include <utility>

#include "kernel_methods/softmax.hpp"
#include "support/checks.hpp"
#include "support/scratch.hpp"
#include "svm/one_vs_one.hpp"

namespace kendall_ext {
namespace {

/// An output that is needed along the way: the caller's if it is wanted, and otherwise scratch.
template <class T>
struct Needed {
  Needed(std::span<T> wanted, Index size)
      : own(wanted.empty() ? size : 0), values(wanted.empty() ? own : wanted) {}

  Scratch<T> own;
  std::span<T> values;
};

}  // namespace

void Predictor::evaluate(ShapesView shapes, const Outputs& out, const Execution& execution) const {
  check_view(shapes, "X");
  const auto check = [&](std::size_t size, Index width, std::string_view name, bool offered,
                         std::string_view advice) {
    if (size == 0) return;
    if (!offered) fail("This model has no ", name, ". ", advice);
    check_size(size, n_answers(shapes) * width, name);
  };
  check(out.labels.size(), 1, "labels", n_classes > 0, "A regression's estimates are its scores.");
  check(out.scores.size(), n_scores, "scores", true, "");
  check(out.probabilities.size(), n_classes, "probabilities", has_probabilities,
        "ShapeDiscriminant, k-NN and calibrated models have them.");
  check(out.typicality.size(), 1, "typicality", has_typicality,
        "An SVM classifier needs with_typicality=True, and files of format version 1 lack it. "
        "Refit such a model on its training shapes.");
  answer(shapes, {out}, execution);
}

Predictor svc_predictor(const SvcModel& model, bool by_pair) {
  const Index classes = model.n_classes();
  const Index width = by_pair ? classes * (classes - 1) / 2 : score_width(classes);
  const auto answer = [=](ShapesView shapes, const Outputs& out, const Execution& execution) {
    if (out.scores.empty()) {
      if (out.labels.empty()) return;
      std::ranges::copy(model.predict(shapes, execution), out.labels.begin());
      return;
    }
    const auto decide = by_pair ? &SvcModel::pair_decisions : &SvcModel::decision_function;
    (model.*decide)(shapes, out.scores, execution);
    Scratch<double> votes(by_pair ? classes : 0);
    for (Index i = 0; i < std::ssize(out.labels); ++i) {
      const double* row = &out.scores[i * width];
      if (by_pair) class_scores(row, 1, classes, votes.data());
      out.labels[i] = best_class(by_pair ? votes.data() : row, classes);
    }
  };
  return {.n_classes = classes, .n_scores = width, .answer = answer};
}

Predictor discriminant_predictor(const DiscriminantModel& model) {
  const Index classes = model.n_classes();
  const auto answer = [=](ShapesView shapes, const Outputs& out, const Execution& execution) {
    const bool scored = !out.labels.empty() || !out.scores.empty() || !out.probabilities.empty();
    const Needed<double> logits(out.probabilities, scored ? shapes.n * classes : 0);
    model.evaluate(shapes, {.scores = logits.values, .typicality = out.typicality}, execution);
    pick_largest(logits.values, classes, out.labels);
    for (Index i = 0; i < std::ssize(out.scores); ++i) {
      out.scores[i] =
          classes == 2 ? logits.values[2 * i + 1] - logits.values[2 * i] : logits.values[i];
    }
    for (Index at = 0; at < std::ssize(out.probabilities); at += classes) {
      softmax(out.probabilities.subspan(at, classes));
    }
  };
  return {.n_classes = classes,
          .n_scores = score_width(classes),
          .has_probabilities = true,
          .has_typicality = model.has_typicality(),
          .takes_gaps = true,
          .answer = answer};
}

Predictor regression_predictor(const KernelExpansion& function) {
  const auto answer = [=](ShapesView shapes, const Outputs& out, const Execution& execution) {
    if (!out.scores.empty()) function.evaluate(shapes, out.scores, execution);
  };
  return {.n_scores = function.n_outputs(), .answer = answer};
}

Predictor one_class_predictor(const KernelExpansion& function) {
  check_size(function.n_outputs(), 1, "intercept");
  const auto answer = [=](ShapesView shapes, const Outputs& out, const Execution& execution) {
    const Needed<double> scores(out.scores, shapes.n);
    function.evaluate(shapes, scores.values, execution);
    for (Index i = 0; i < std::ssize(out.labels); ++i)
      out.labels[i] = scores.values[i] >= 0 ? 1 : 0;
  };
  return {.n_classes = 2, .n_scores = 1, .answer = answer};
}

Predictor with_typicality(Predictor model, Typicality typicality) {
  check_size(typicality.n_classes(), model.n_classes, "typicality_");
  model.has_typicality = true;
  model.answer = [classify = std::move(model.answer),
                  classes = std::make_shared<const Typicality>(std::move(typicality))](
                     ShapesView shapes, const Outputs& out, const Execution& execution) {
    if (out.typicality.empty()) return classify(shapes, {out}, execution);
    const Needed<Index> labels(out.labels, shapes.n);
    classify(shapes, {{labels.values, out.scores, out.probabilities}}, execution);
    classes->evaluate(shapes, labels.values, out.typicality, execution);
  };
  return model;
}

}  // namespace kendall_ext
