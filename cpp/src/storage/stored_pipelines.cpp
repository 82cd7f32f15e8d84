#include <utility>

#include "prediction/calibration.hpp"
#include "prediction/steps.hpp"
#include "storage/stored_fields.hpp"
#include "storage/stored_predictors.hpp"
#include "support/checks.hpp"

namespace kendall_ext::stored {
namespace {

// In the order of the enums.
constexpr std::array<std::string_view, 3> kMethods{"sigmoid", "isotonic", "temperature"};
constexpr std::array<std::string_view, 2> kSpacings{"time", "path"};

/// An estimator, and its name in a pipeline if it has one.
struct Part {
  const Object* model;
  std::string name;
};

[[noreturn]] void refuse(const Part& part, std::string_view role) {
  if (part.name.empty()) fail("it holds a ", part.model->type, ", which only Python runs.");
  fail("the step '", part.name, "' of its pipeline is a ", part.model->type,
       ", which only Python runs ", role, ".");
}

/// An item of the list that is the field `name`.
template <class T>
const T& item(const Value& value, const Object& owner, std::string_view name) {
  const T* typed = std::get_if<T>(&value.data);
  if (typed == nullptr) throw_bad_field(owner, name);
  return *typed;
}

/// Appends the estimators of a model in the order in which they run.
void flatten(const Object& model, const std::string& name, std::vector<Part>& parts) {
  if (model.type == "Frozen") return flatten(model.get<Object>("estimator"), name, parts);
  if (model.type != "Pipeline") return parts.push_back({&model, name});
  for (const Value& entry : model.get<List>("steps")) {
    const auto& pair = item<List>(entry, model, "steps");
    if (pair.size() != 2) throw_bad_field(model, "steps");
    const auto* word = std::get_if<std::string>(&pair[1].data);
    if (word ? *word == "passthrough" : std::holds_alternative<std::monostate>(pair[1].data)) {
      continue;
    }
    flatten(item<Object>(pair[1], model, "steps"), item<std::string>(pair[0], model, "steps"),
            parts);
  }
}

Step imputer(const Object& parameters, const Object& state, const Execution& execution) {
  const ShapesView mean = shape_in(state, "mean_");
  check_stored_layout(state, mean);
  const ImputeOptions options{parameters.get<bool>("allow_reflection")};
  std::optional<RegressionImputer> regression;
  if (has(state, "examples_")) {
    const ShapesView examples = shapes_in(state, "examples_");
    check_stored_layout(state, examples);
    const auto& flags = state.get<Object>("measured_").get<Integers>("items").values;
    const std::vector<std::uint8_t> measured(flags.begin(), flags.end());
    regression.emplace(examples, measured, options, execution);
  }
  std::optional<MirrorBlend> mirror;
  if (has(state, "pairs_")) mirror = {indices_in(state, "pairs_"), number(state, "mirror_weight_")};
  return imputer_step(mean, std::move(regression), std::move(mirror), options, execution);
}

Step alignment(const Object& parameters, const Object& state, const Execution& /*execution*/) {
  const ShapesView mean = shape_in(state, "mean_");
  check_stored_layout(state, mean);
  AlignOptions options;
  options.scale = parameters.get<bool>("scale");
  options.allow_reflection = parameters.get<bool>("allow_reflection");
  return alignment_step(mean, options);
}

Step stacking(const Object& /*parameters*/, const Object& state, const Execution& /*execution*/) {
  const StackOptions options{.n_frames = state.get<std::int64_t>("n_frames_"),
                             .travel = number(state, "travel_"),
                             .spacing = choice<Spacing>(state, "spacing_", kSpacings),
                             .gain = number(state, "gain_"),
                             .exponent = number(state, "exponent_"),
                             .typical_motion = number(state, "typical_motion_"),
                             .mirror_target = has(state, "mirror_target_")
                                                  ? state.get<Reals>("mirror_target_").values
                                                  : std::vector<double>()};
  return stacking_step(state.get<std::int64_t>("n_landmarks_"), state.get<std::int64_t>("n_dim_"),
                       options, state.get<std::int64_t>("typical_length_"));
}

Step step_in(const Part& part, const Execution& execution) {
  const Object& model = *part.model;
  const auto read = model.type == "LandmarkImputer" ? imputer
                    : model.type == "GPA"           ? alignment
                    : model.type == "StackFrames"   ? stacking
                                                    : nullptr;
  if (read == nullptr) refuse(part, "before another");
  return read(model.get<Object>("parameters"), model.get<Object>("state"), execution);
}

CalibrationCurve curve_in(const Object& fields, CalibrationMethod method) {
  if (method == CalibrationMethod::sigmoid) return {number(fields, "a"), number(fields, "b")};
  if (method == CalibrationMethod::temperature) return {.beta = number(fields, "beta")};
  return {.x = fields.get<Reals>("x").values, .y = fields.get<Reals>("y").values};
}

Predictor calibrated(const Object& model, const Execution& execution) {
  std::vector<CalibratedMember> members;
  for (const Value& entry : model.get<List>("members")) {
    const auto& fields = item<Object>(entry, model, "members");
    const auto method = choice<CalibrationMethod>(fields, "method", kMethods);
    std::vector<CalibrationCurve> curves;
    for (const Value& curve : fields.get<List>("curves")) {
      curves.push_back(curve_in(item<Object>(curve, fields, "curves"), method));
    }
    members.push_back(
        {model_in(fields.get<Object>("estimator"), execution), method, std::move(curves)});
  }
  return calibrated_predictor(std::move(members), classes_in(model.get<Object>("state")));
}

}  // namespace

Predictor model_in(const Object& model, const Execution& execution) {
  constexpr std::size_t kMostSteps = 64;  // Each takes a frame of the stack.
  std::vector<Part> parts;
  flatten(model, "", parts);
  if (parts.empty() || parts.size() > kMostSteps) {
    fail("its pipeline must have from 1 to ", kMostSteps, " steps.");
  }
  std::vector<Step> steps;
  for (const Part& part : std::span(parts).first(parts.size() - 1)) {
    steps.push_back(step_in(part, execution));
  }
  const Object& last = *parts.back().model;
  std::optional<Predictor> predictor =
      last.type == "Calibrated" ? calibrated(last, execution) : estimator_in(last, execution);
  if (!predictor) refuse(parts.back(), "as the last");
  Predictor result = std::move(*predictor);
  for (; !steps.empty(); steps.pop_back())
    result = chain(std::move(steps.back()), std::move(result));
  return result;
}

}  // namespace kendall_ext::stored
