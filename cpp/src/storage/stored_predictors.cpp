#include "storage/stored_predictors.hpp"

#include <utility>

#include "prediction/voting.hpp"
#include "storage/stored_fields.hpp"
#include "support/checks.hpp"
#include "support/equivalence.hpp"

namespace kendall_ext::stored {
namespace {

// In the order of the enum.
constexpr std::array<std::string_view, 4> kMetrics{"riemannian", "full_procrustes",
                                                   "partial_procrustes", "embedding"};

/// A stored estimator.
struct Fitted {
  const Object& parameters;
  const Object& state;
  ShapesView shapes;  ///< The training shapes that it keeps.
  Index n_classes;    ///< In `classes_`, or 0 without it.
  const Execution& execution;

  [[nodiscard]] Kernel kernel() const { return kernel_in(parameters, state); }
  [[nodiscard]] const std::vector<double>& reals(std::string_view name) const {
    return state.get<Reals>(name).values;
  }
};

TypicalityParameters typicality_in(const Object& fields) {
  const auto values = [&](std::string_view name) { return fields.get<Reals>(name).values; };
  return {values("poles"),
          values("means"),
          values("basis"),
          values("whitening"),
          indices_in(fields, "covariances"),
          values("scales"),
          fields.get<double>("residual_variance"),
          values("distances")};
}

Predictor svc(const Fitted& model) {
  const SvcParameters machine{model.kernel(), indices_in(model.state, "n_support_"),
                              transposed(model.reals("dual_coef_"), model.n_classes - 1),
                              model.reals("intercept_")};
  check_size(machine.n_support.size(), model.n_classes, "n_support_");
  const bool by_pair = has(model.parameters, "decision_function_shape") &&
                       model.parameters.get<std::string>("decision_function_shape") == "ovo";
  Predictor plain = svc_predictor(SvcModel(model.shapes, machine, model.execution), by_pair);
  if (!has(model.state, "typicality_")) return plain;
  const auto options = with_equivalence(TypicalityOptions{}, equivalence_of(machine.kernel));
  return with_typicality(std::move(plain),
                         {model.shapes.k, model.shapes.m,
                          typicality_in(model.state.get<Object>("typicality_")), options});
}

Predictor neighbors(const Fitted& model) {
  const Object& parameters = model.parameters;
  const DistanceOptions options{choice<Metric>(parameters, "metric", kMetrics),
                                parameters.get<bool>("allow_reflection")};
  const VotingOptions voting{model.n_classes, parameters.get<std::int64_t>("n_neighbors"),
                             parameters.get<std::string>("weights") == "distance"};
  return voting_predictor(model.shapes, indices_in(model.state, "labels_"), options, voting,
                          model.execution);
}

Predictor discriminant(const Fitted& model) {
  const Object& state = model.state;
  DiscriminantParameters given{model.shapes,
                               model.kernel(),
                               model.reals("dual_coef_"),
                               model.reals("intercept_"),
                               model.reals("means_"),
                               model.reals("priors_"),
                               number(state, "confidence_")};
  check_size(given.priors.size(), model.n_classes, "priors_");
  if (has(state, "typicality_")) given.typicality = typicality_in(state.get<Object>("typicality_"));
  if (has(state, "donors_")) given.donors = shapes_in(state, "donors_");
  if (has(state, "n_nearest_donors_")) {
    given.completion = {state.get<std::int64_t>("n_nearest_donors_"),
                        number(state, "residual_share_")};
  }
  return discriminant_predictor(DiscriminantModel(given, model.execution));
}

KernelExpansion expansion(const Fitted& model) {
  if (model.reals("intercept_").empty()) throw_bad_field(model.state, "intercept_");
  return {model.shapes, model.kernel(), model.reals("dual_coef_"), model.reals("intercept_"),
          model.execution};
}

Predictor regression(const Fitted& model) { return regression_predictor(expansion(model)); }

Predictor one_class(const Fitted& model) {
  Predictor predictor = one_class_predictor(expansion(model));
  predictor.classes = {"-1", "1"};
  return predictor;
}

struct Reader {
  std::string_view type;
  std::string_view shapes;  ///< The field that holds its training shapes.
  bool has_classes;
  Predictor (*read)(const Fitted&);
};

constexpr std::array kReaders{
    Reader{"ShapeSVC", "support_vectors_", true, svc},
    Reader{"ShapeSVCCV", "support_vectors_", true, svc},
    Reader{"ShapeKNeighborsClassifier", "shapes_", true, neighbors},
    Reader{"ShapeDiscriminant", "shapes_", true, discriminant},
    Reader{"ShapeOneClassSVM", "support_vectors_", false, one_class},
    Reader{"ShapeSVR", "support_vectors_", false, regression},
    Reader{"ShapeKernelRidge", "shapes_", false, regression},
};

}  // namespace

std::optional<Predictor> estimator_in(const Object& model, const Execution& execution) {
  const auto reader = std::ranges::find(kReaders, model.type, &Reader::type);
  if (reader == kReaders.end()) return std::nullopt;
  const auto& state = model.get<Object>("state");
  const ShapesView shapes = shapes_in(state, reader->shapes);
  check_stored_layout(state, shapes);
  std::vector<std::string> classes;
  if (reader->has_classes) classes = classes_in(state);
  Predictor predictor = reader->read(
      {model.get<Object>("parameters"), state, shapes, std::ssize(classes), execution});
  predictor.k = shapes.k;
  predictor.m = shapes.m;
  if (reader->has_classes) predictor.classes = std::move(classes);
  return predictor;
}

}  // namespace kendall_ext::stored
