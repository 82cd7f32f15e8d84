#include "kendall_ext/classifier.hpp"
#include "storage/stored_fields.hpp"
#include "support/checks.hpp"
#include "support/gather.hpp"

namespace kendall_ext {
namespace {

using stored::Integers;
using stored::kKernels;
using stored::Reals;
using stored::transposed;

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
      .with("with_typicality", {false})
      .with("tol", {options.solver.tol})
      .with("max_iter", max_iter > 0 ? Value{max_iter} : Value{})
      .with("cache_size", {options.solver.cache_size});
}

}  // namespace

void save_svc(const std::filesystem::path& path, const SvcFit& fit, ShapesView shapes,
              const SvcOptions& options, std::span<const std::string> classes) {
  const SvcParameters& machine = fit.parameters;
  const Index n_classes = std::ssize(machine.n_support);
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
  const Reals coefficients{{n_classes - 1, n_support}, transposed(machine.coefficients, n_support)};
  const Object state = named("dict")
                           .with("n_landmarks_", {std::int64_t{shapes.k}})
                           .with("n_dim_", {std::int64_t{shapes.m}})
                           .with("n_features_in_", {std::int64_t{shapes.k * shapes.m}})
                           .with("classes_", {labels})
                           .with("gamma_", optional_value(machine.kernel.gamma))
                           .with("kernel_divisor_", optional_value(machine.kernel.divisor))
                           .with("support_", integers(fit.support))
                           .with("support_vectors_", {support})
                           .with("n_support_", integers(machine.n_support))
                           .with("dual_coef_", {coefficients})
                           .with("intercept_", reals(machine.intercept))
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
