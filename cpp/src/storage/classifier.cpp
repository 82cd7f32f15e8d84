#include "kendall_ext/classifier.hpp"

#include "storage/stored_predictors.hpp"
#include "support/checks.hpp"
#include "support/paths.hpp"

namespace kendall_ext {

Classifier::Classifier(const std::filesystem::path& path, const Execution& execution) {
  const Value root = read_model_file(path);
  const auto* file = std::get_if<Object>(&root.data);
  if (file == nullptr) fail(path_text(path), " holds no model.");
  try {
    predictor_ =
        std::make_shared<const Predictor>(stored::model_in(file->get<Object>("model"), execution));
  } catch (const InputError& error) {
    fail("Cannot run ", path_text(path), ": ", error.what());
  }
}

const std::vector<std::string>& Classifier::classes() const { return predictor_->classes; }
Index Classifier::k() const { return predictor_->k; }
Index Classifier::m() const { return predictor_->m; }
Index Classifier::n_scores() const { return predictor_->n_scores; }
bool Classifier::has_probabilities() const { return predictor_->has_probabilities; }
bool Classifier::has_typicality() const { return predictor_->has_typicality; }
bool Classifier::takes_gaps() const { return predictor_->takes_gaps; }
Index Classifier::clip_length() const { return predictor_->clip_length; }

void Classifier::evaluate(ShapesView shapes, const Outputs& out, const Execution& execution) const {
  check_view(shapes, "X");
  check_layout(shapes, "X", k(), m(), "the training set");
  predictor_->evaluate(shapes, out, execution);
}

std::vector<Index> Classifier::predict(ShapesView shapes, const Execution& execution) const {
  check_view(shapes, "X");
  std::vector<Index> labels(predictor_->n_answers(shapes));
  evaluate(shapes, {.labels = labels}, execution);
  return labels;
}

}  // namespace kendall_ext
