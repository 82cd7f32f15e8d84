#include "kendall_ext/svm.hpp"

#include "common.hpp"
#include "kendall_ext/cross_validation.hpp"

namespace kendall_ext::bindings {
namespace {

using Weights = std::optional<Doubles>;

void bind_svm_types(py::module_& module) {
  py::class_<SolverOptions>(module, "SolverOptions")
      .def(py::init<double, std::int64_t, double>(), "tol"_a, "max_iter"_a, "cache_size"_a);

  py::class_<SolverReport>(module, "SolverReport")
      .def_readonly("n_iter", &SolverReport::n_iter)
      .def_readonly("gap", &SolverReport::gap)
      .def_readonly("converged", &SolverReport::converged);

  py::class_<SvcOptions>(module, "SvcOptions")
      .def(py::init<Kernel, double, std::vector<double>, bool, SolverOptions>(), "kernel"_a, "C"_a,
           "class_weight"_a, "balanced"_a, "solver"_a);

  py::class_<SvcParameters>(module, "SvcParameters")
      .def(py::init([](const Kernel& kernel, std::vector<Index> n_support,
                       const Doubles& coefficients, const Doubles& intercept) {
             return SvcParameters{kernel, std::move(n_support), to_vector(coefficients),
                                  to_vector(intercept)};
           }),
           "kernel"_a, "n_support"_a, "coefficients"_a, "intercept"_a)
      .def_readonly("kernel", &SvcParameters::kernel)
      .def_property_readonly("n_support", array_member(&SvcParameters::n_support))
      .def_property_readonly("coefficients", array_member(&SvcParameters::coefficients))
      .def_property_readonly("intercept", array_member(&SvcParameters::intercept));

  py::class_<SvcFit>(module, "SvcFit")
      .def_readonly("parameters", &SvcFit::parameters)
      .def_readonly("reports", &SvcFit::reports)
      .def_property_readonly("support", array_member(&SvcFit::support))
      .def_property_readonly("class_weight", array_member(&SvcFit::class_weight));

  py::class_<SvmFit>(module, "SvmFit")
      .def_readonly("kernel", &SvmFit::kernel)
      .def_readonly("intercept", &SvmFit::intercept)
      .def_readonly("report", &SvmFit::report)
      .def_property_readonly("support", array_member(&SvmFit::support))
      .def_property_readonly("coefficients", array_member(&SvmFit::coefficients));

  py::class_<SvcModel>(module, "SvcModel")
      .def(py::init([](const Doubles& support, const SvcParameters& parameters, int n_threads) {
             const ShapesView shapes = as_shapes(support);
             return released(n_threads, [&](auto& execution) {
               return SvcModel(shapes, parameters, execution);
             });
           }),
           "support"_a, "parameters"_a, "n_threads"_a);
}

}  // namespace

void bind_svm(py::module_& module) {
  bind_svm_types(module);

  module.def(
      "fit_svc",
      [](const Doubles& X, const Indices& labels, Index n_classes, const SvcOptions& options,
         const Weights& weights, int n_threads) {
        const ShapesView shapes = as_shapes(X);
        const auto fit = [&](auto& execution) {
          return fit_svc(shapes, as_span(labels), n_classes, options, as_span(weights), execution);
        };
        return released(n_threads, fit);
      },
      "X"_a, "labels"_a, "n_classes"_a, "options"_a, "weights"_a, "n_threads"_a);

  module.def(
      "fit_svr",
      [](const Doubles& X, const Doubles& y, const Kernel& kernel, double C, double epsilon,
         const SolverOptions& solver, const Weights& weights, int n_threads) {
        const ShapesView shapes = as_shapes(X);
        const auto fit = [&](auto& execution) {
          return fit_svr(shapes, as_span(y), {kernel, C, epsilon, solver}, as_span(weights),
                         execution);
        };
        return released(n_threads, fit);
      },
      "X"_a, "y"_a, "kernel"_a, "C"_a, "epsilon"_a, "solver"_a, "weights"_a, "n_threads"_a);

  module.def(
      "fit_one_class",
      [](const Doubles& X, const Kernel& kernel, double nu, const SolverOptions& solver,
         const Indices& groups, const Weights& weights, int n_threads) {
        const ShapesView shapes = as_shapes(X);
        const OneClassOptions options{kernel, nu, solver, to_vector(groups)};
        const auto fit = [&](auto& execution) {
          return fit_one_class(shapes, options, as_span(weights), execution);
        };
        return released(n_threads, fit);
      },
      "X"_a, "kernel"_a, "nu"_a, "solver"_a, "groups"_a, "weights"_a, "n_threads"_a);

  module.def(
      "held_out_svc",
      [](const Doubles& X, const Indices& labels, Index n_classes,
         const std::optional<std::vector<std::pair<Indices, Indices>>>& cv,
         std::vector<double> gammas, std::vector<double> Cs, const SvcOptions& options,
         const Weights& weights, int n_threads) {
        const ShapesView shapes = as_shapes(X);
        const SvcGrid grid{std::move(gammas), std::move(Cs)};
        std::vector<Fold> folds;
        if (cv) {
          for (const auto& [train, test] : *cv)
            folds.push_back({to_vector(train), to_vector(test)});
        }
        const auto search = [&](auto& execution) {
          return cv ? cross_validate_svc(shapes, as_span(labels), n_classes, folds, grid, options,
                                         as_span(weights), execution)
                    : leave_one_out_svc(shapes, as_span(labels), n_classes, grid, options,
                                        as_span(weights), execution);
        };
        HeldOutScores result = released(n_threads, search);
        return record("scores"_a = to_array(std::move(result.scores)), "report"_a = result.report);
      },
      "X"_a, "labels"_a, "n_classes"_a, "folds"_a, "gammas"_a, "Cs"_a, "options"_a, "weights"_a,
      "n_threads"_a);
}

}  // namespace kendall_ext::bindings
