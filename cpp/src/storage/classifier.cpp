#include "kendall_ext/classifier.hpp"

#include <algorithm>
#include <array>

#include "kendall_ext/discriminant.hpp"
#include "kendall_ext/model_file.hpp"
#include "kendall_ext/neighbors.hpp"
#include "support/checks.hpp"
#include "support/gather.hpp"

namespace kendall_ext {
namespace {

using Predictor = std::function<std::vector<Index>(ShapesView, const Execution&)>;
using Reals = Array<double>;
using Integers = Array<std::int64_t>;

// In the order of the enums.
constexpr std::array<std::string_view, 4> kKernels{"gaussian", "laplacian", "linear", "polynomial"};
constexpr std::array<std::string_view, 4> kMetrics{"riemannian", "full_procrustes",
                                                   "partial_procrustes", "embedding"};

template <class Enum>
Enum choice(const Object& object, std::string_view name,
            std::span<const std::string_view> options) {
  const auto found = std::ranges::find(options, object.get<std::string>(name));
  if (found == options.end()) throw_bad_field(object, name);
  return static_cast<Enum>(found - options.begin());
}

/// A field that Python may have held as an int, a float or None.
std::optional<double> number(const Object& object, std::string_view name) {
  const Value* value = object.find(name);
  if (value && std::holds_alternative<std::monostate>(value->data)) return std::nullopt;
  if (value && std::holds_alternative<double>(value->data)) return object.get<double>(name);
  return static_cast<double>(object.get<std::int64_t>(name));
}

ShapesView shapes_in(const Object& state, std::string_view name) {
  const auto& array = state.get<Reals>(name);
  if (array.shape.size() != 3) throw_bad_field(state, name);
  return {array.values.data(), array.shape[0], array.shape[1], array.shape[2]};
}

std::vector<Index> indices_in(const Object& state, std::string_view name) {
  const std::vector<std::int64_t>& values = state.get<Integers>(name).values;
  return {values.begin(), values.end()};
}

std::vector<double> transposed(std::span<const double> values, Index rows) {
  const Index columns = std::ssize(values) / std::max<Index>(rows, 1);
  std::vector<double> result(values.size());
  for (Index i = 0; i < rows * columns; ++i) result[i % columns * rows + i / columns] = values[i];
  return result;
}

/// Appends the labels in a value, which is an array of any type or one of its items.
void append_labels(const Value& value, std::vector<std::string>& labels) {
  const auto append = [&labels]<class T>(const T& data) {
    if constexpr (std::is_same_v<T, std::string>) {
      labels.push_back(data);
    } else if constexpr (std::is_same_v<T, double>) {
      labels.push_back(number_text(data));
    } else if constexpr (std::is_integral_v<T>) {
      labels.push_back(std::to_string(data));
    } else if constexpr (std::is_same_v<T, List>) {
      for (const Value& item : data) append_labels(item, labels);
    } else if constexpr (std::is_same_v<T, Reals> || std::is_same_v<T, Integers>) {
      for (const auto item : data.values) append_labels({item}, labels);
    } else if constexpr (std::is_same_v<T, Object>) {
      const Value* items = data.type == "array" ? data.find("items") : nullptr;
      if (items == nullptr) fail("The model's labels are neither text nor numbers.");
      append_labels(*items, labels);
    }
  };
  std::visit(append, value.data);
}

Kernel kernel_in(const Object& parameters, const Object& state) {
  const std::int64_t degree = parameters.get<std::int64_t>("degree");
  if (degree != static_cast<int>(degree)) throw_bad_field(parameters, "degree");
  const bool oriented = parameters.find("up") != nullptr;  // From format version 3 on.
  const std::optional<double> up = oriented ? number(parameters, "up") : std::nullopt;
  if (up && !(*up >= 0 && *up < kMaxDim)) throw_bad_field(parameters, "up");
  return {choice<KernelType>(parameters, "kernel", kKernels),
          number(state, "gamma_"),
          static_cast<int>(degree),
          number(parameters, "coef0").value_or(-1),
          parameters.get<bool>("allow_reflection"),
          number(parameters, "size_weight").value_or(-1),
          number(state, "kernel_divisor_"),
          oriented ? number(parameters, "orientation_weight").value_or(-1) : 0,
          up ? std::optional(static_cast<int>(*up)) : std::nullopt};
}

Predictor svc(const Object& parameters, const Object& state, Index n_classes,
              const Execution& execution) {
  const SvcParameters stored{kernel_in(parameters, state), indices_in(state, "n_support_"),
                             transposed(state.get<Reals>("dual_coef_").values, n_classes - 1),
                             state.get<Reals>("intercept_").values};
  check_size(stored.n_support.size(), n_classes, "n_support_");
  const SvcModel model(shapes_in(state, "support_vectors_"), stored, execution);
  return [model](ShapesView shapes, const Execution& run) { return model.predict(shapes, run); };
}

/// The position of the first largest value in each row.
std::vector<Index> row_maxima(std::span<const double> table, Index width) {
  std::vector<Index> positions;
  for (; !table.empty(); table = table.subspan(width)) {
    positions.push_back(std::ranges::max_element(table.first(width)) - table.begin());
  }
  return positions;
}

Predictor neighbors(const Object& parameters, const Object& state, Index n_classes,
                    const Execution& execution) {
  const DistanceOptions options{choice<Metric>(parameters, "metric", kMetrics),
                                parameters.get<bool>("allow_reflection")};
  const ShapesView stored = shapes_in(state, "shapes_");
  return [index = NeighborIndex(stored, options, execution),
          known = state.get<Reals>("shapes_").values, stored, labels = indices_in(state, "labels_"),
          count = parameters.get<std::int64_t>("n_neighbors"),
          by_distance = parameters.get<std::string>("weights") == "distance",
          n_classes](ShapesView shapes, const Execution& run) {
    const ShapesView indexed{known.data(), stored.n, stored.k, stored.m};
    const Neighbors found = index.query_visible(indexed, shapes, count, run);
    return row_maxima(vote(found, count, labels, n_classes, by_distance), n_classes);
  };
}

/// Whether a field has a value. Those that a later format version added may be absent or None.
bool has(const Object& object, std::string_view name) {
  const Value* value = object.find(name);
  return value != nullptr && !std::holds_alternative<std::monostate>(value->data);
}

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

Predictor discriminant(const Object& parameters, const Object& state, Index n_classes,
                       const Execution& execution) {
  DiscriminantParameters stored{
      shapes_in(state, "shapes_"),           kernel_in(parameters, state),
      state.get<Reals>("dual_coef_").values, state.get<Reals>("intercept_").values,
      state.get<Reals>("means_").values,     state.get<Reals>("priors_").values,
      state.get<double>("confidence_")};
  check_size(stored.priors.size(), n_classes, "priors_");
  if (has(state, "typicality_"))
    stored.typicality = typicality_in(state.get<Object>("typicality_"));
  if (has(state, "donors_")) stored.donors = shapes_in(state, "donors_");
  return [model = DiscriminantModel(stored, execution)](ShapesView shapes, const Execution& run) {
    check_view(shapes, "X");
    std::vector<double> scores(shapes.n * model.n_classes());
    model.evaluate(shapes, {.scores = scores}, run);
    return row_maxima(scores, model.n_classes());
  };
}

Value optional_value(std::optional<double> value) { return value ? Value{*value} : Value{}; }

template <class Range>
Value integers(const Range& values) {
  return {Integers{{std::ssize(values)}, {values.begin(), values.end()}}};
}

Value reals(std::vector<double> values) { return {Reals{{std::ssize(values)}, std::move(values)}}; }

Object named(std::string type) { return {std::move(type), {}, {}}; }

Object svc_parameters(const SvcOptions& options, const List& classes) {
  Value class_weight;
  if (options.balanced) class_weight = {std::string("balanced")};
  if (!options.balanced && !options.class_weight.empty()) {
    List factors;
    for (const double factor : options.class_weight) factors.push_back({factor});
    class_weight = {named("mapping").with("keys", {classes}).with("values", {factors})};
  }
  const Kernel& kernel = options.kernel;
  const std::int64_t max_iter = options.solver.max_iter;
  return named("dict")
      .with("C", {options.C})
      .with("kernel", {std::string(kKernels[static_cast<int>(kernel.type)])})
      .with("gamma", kernel.gamma ? Value{*kernel.gamma} : Value{std::string("scale")})
      .with("degree", {std::int64_t{kernel.degree}})
      .with("coef0", {kernel.coef0})
      .with("allow_reflection", {kernel.allow_reflection})
      .with("size_weight", {kernel.size_weight})
      .with("orientation_weight", {kernel.orientation_weight})
      .with("up", kernel.up ? Value{std::int64_t{*kernel.up}} : Value{})
      .with("class_weight", class_weight)
      .with("tol", {options.solver.tol})
      .with("max_iter", max_iter > 0 ? Value{max_iter} : Value{})
      .with("cache_size", {options.solver.cache_size});
}

}  // namespace

Classifier::Classifier(const std::filesystem::path& path, const Execution& execution) {
  const Value root = read_model_file(path);
  const auto* file = std::get_if<Object>(&root.data);
  if (file == nullptr) fail(path.string(), " holds no model.");
  const auto& model = file->get<Object>("model");
  const auto load = model.type == "ShapeSVC" || model.type == "ShapeSVCCV" ? svc
                    : model.type == "ShapeKNeighborsClassifier"            ? neighbors
                    : model.type == "ShapeDiscriminant"                    ? discriminant
                                                                           : nullptr;
  if (load == nullptr) fail(path.string(), " holds a ", model.type, ", which only Python runs.");
  const auto& state = model.get<Object>("state");
  if (const Value* classes = state.find("classes_")) append_labels(*classes, classes_);
  if (classes_.size() < 2) throw_bad_field(state, "classes_");
  k_ = state.get<std::int64_t>("n_landmarks_");
  m_ = state.get<std::int64_t>("n_dim_");
  // Callers size their buffers by k() and m(), so those must be the stored shapes' own.
  const ShapesView stored = shapes_in(state, load == svc ? "support_vectors_" : "shapes_");
  if (k_ != stored.k) throw_bad_field(state, "n_landmarks_");
  if (m_ != stored.m) throw_bad_field(state, "n_dim_");
  predict_ = load(model.get<Object>("parameters"), state, std::ssize(classes_), execution);
}

void save_svc(const std::filesystem::path& path, const SvcFit& fit, ShapesView shapes,
              const SvcOptions& options, std::span<const std::string> classes) {
  const SvcParameters& stored = fit.parameters;
  const Index n_classes = std::ssize(stored.n_support);
  const Index n_support = std::ssize(fit.support);
  check_size(classes.size(), n_classes, "classes");
  List names;
  for (const std::string& name : classes) names.push_back({name});
  std::vector<std::int64_t> steps;
  std::vector<double> gaps;
  for (const SolverReport& report : fit.reports) {
    steps.push_back(report.n_iter);
    gaps.push_back(report.gap);
  }
  const Object labels = named("array")
                            .with("dtype", {std::string("U")})
                            .with("shape", {List{{std::int64_t{n_classes}}}})
                            .with("items", {names});
  const Reals support{{n_support, shapes.k, shapes.m}, gather_shapes(shapes, fit.support)};
  const Reals coefficients{{n_classes - 1, n_support}, transposed(stored.coefficients, n_support)};
  const Object state = named("dict")
                           .with("n_landmarks_", {std::int64_t{shapes.k}})
                           .with("n_dim_", {std::int64_t{shapes.m}})
                           .with("n_features_in_", {std::int64_t{shapes.k * shapes.m}})
                           .with("classes_", {labels})
                           .with("gamma_", optional_value(stored.kernel.gamma))
                           .with("kernel_divisor_", optional_value(stored.kernel.divisor))
                           .with("support_", integers(fit.support))
                           .with("support_vectors_", {support})
                           .with("n_support_", integers(stored.n_support))
                           .with("dual_coef_", {coefficients})
                           .with("intercept_", reals(stored.intercept))
                           .with("class_weight_", reals(fit.class_weight))
                           .with("n_iter_", integers(steps))
                           .with("gap_", reals(gaps));
  const Object model = named("ShapeSVC")
                           .with("parameters", {svc_parameters(options, names)})
                           .with("state", {state})
                           .with("output", {});
  write_model_file(path, {named("model_file")
                              .with("written_by", {std::string(KENDALL_EXT_VERSION)})
                              .with("model", {model})
                              .with("metadata", {named("dict")})});
}

}  // namespace kendall_ext
