#include "common.hpp"
#include "kendall_ext/pga.hpp"
#include "kendall_ext/regression.hpp"
#include "kendall_ext/two_sample.hpp"

namespace kendall_ext::bindings {
namespace {

void bind_pga(py::module_& module) {
  py::native_enum<PgaMethod>(module, "PgaMethod", "enum.Enum")
      .value("tangent", PgaMethod::tangent)
      .value("exact", PgaMethod::exact)
      .finalize();

  module.def(
      "fit_pga",
      [](const Doubles& X, Index n_components, PgaMethod method, const MeanOptions& search,
         int n_threads) {
        const ShapesView shapes = as_shapes(X);
        const PgaOptions options{n_components, method, search, python_algebra()};
        PgaResult fit = released(
            n_threads, [&](auto& execution) { return fit_pga(shapes, options, execution); });
        return record(
            "mean"_a = to_array(std::move(fit.mean), {fit.k, fit.m}),
            "components"_a = to_array(std::move(fit.components), {fit.n_components, fit.k, fit.m}),
            "scores"_a = to_array(std::move(fit.scores), {shapes.n, fit.n_components}),
            "explained_variance"_a = to_array(std::move(fit.explained_variance)),
            "total_variance"_a = fit.total_variance, "n_iter"_a = fit.n_iter,
            "converged"_a = fit.converged);
      },
      "X"_a, "n_components"_a, "method"_a, "search"_a, "n_threads"_a);

  module.def(
      "pga_scores",
      [](const Doubles& mean, const Doubles& components, PgaMethod method, Equivalence equivalence,
         const Doubles& X, int n_threads) {
        const PgaBasis basis{as_shapes(mean), as_shapes(components), method,
                             equivalence.allow_reflection};
        const ShapesView shapes = as_shapes(X);
        return filled(
            {shapes.n, basis.components.n}, "The result", n_threads,
            [&](auto out, auto& execution) { pga_scores(basis, shapes, out, execution); });
      },
      "mean"_a, "components"_a, "method"_a, "equivalence"_a, "X"_a, "n_threads"_a);

  module.def(
      "pga_shapes",
      [](const Doubles& mean, const Doubles& components, const Doubles& scores, int n_threads) {
        const PgaBasis basis{as_shapes(mean), as_shapes(components)};
        const auto values = as_span(scores);
        return filled(
            {scores.shape(0), basis.mean.k, basis.mean.m}, "The result", n_threads,
            [&](auto out, auto& execution) { pga_shapes(basis, values, out, execution); });
      },
      "mean"_a, "components"_a, "scores"_a, "n_threads"_a);
}

void bind_regression(py::module_& module) {
  module.def(
      "geodesic_regression",
      [](const Doubles& X, const Doubles& y, Index n_permutations, std::uint64_t seed,
         const MeanOptions& search, const std::optional<Indices>& groups, int n_threads) {
        const ShapesView shapes = as_shapes(y);
        const auto covariates = as_span(X);
        RegressionResult fit = released(n_threads, [&](auto& execution) {
          return geodesic_regression(covariates, shapes,
                                     {n_permutations, seed, search, as_span(groups)}, execution);
        });
        const Index p = std::ssize(fit.covariate_mean);
        return record("intercept"_a = to_array(std::move(fit.intercept), {fit.k, fit.m}),
                      "slopes"_a = to_array(std::move(fit.slopes), {p, fit.k, fit.m}),
                      "covariate_mean"_a = to_array(std::move(fit.covariate_mean)),
                      "r_squared"_a = fit.r_squared, "pvalue"_a = fit.pvalue,
                      "n_iter"_a = fit.n_iter, "converged"_a = fit.converged);
      },
      "X"_a, "y"_a, "n_permutations"_a, "seed"_a, "search"_a, "groups"_a, "n_threads"_a);

  module.def(
      "predict_shapes",
      [](const Doubles& intercept, const Doubles& slopes, const Doubles& covariate_mean,
         const Doubles& X, int n_threads) {
        const RegressionModel model{as_shapes(intercept), as_shapes(slopes),
                                    as_span(covariate_mean)};
        const auto covariates = as_span(X);
        return filled(
            {X.shape(0), model.slopes.k, model.slopes.m}, "The result", n_threads,
            [&](auto out, auto& execution) { predict_shapes(model, covariates, out, execution); });
      },
      "intercept"_a, "slopes"_a, "covariate_mean"_a, "X"_a, "n_threads"_a);
}

}  // namespace

void bind_statistics(py::module_& module) {
  bind_pga(module);
  bind_regression(module);

  py::native_enum<TwoSampleMethod>(module, "TwoSampleMethod", "enum.Enum")
      .value("goodall", TwoSampleMethod::goodall)
      .value("hotelling", TwoSampleMethod::hotelling)
      .value("james", TwoSampleMethod::james)
      .value("mmd", TwoSampleMethod::mmd)
      .value("welch", TwoSampleMethod::welch)
      .finalize();

  module.def(
      "two_sample_test",
      [](const Doubles& X, const Doubles& Y, TwoSampleMethod method, Index n_permutations,
         std::uint64_t seed, const Kernel& kernel, const Indices& groups, int n_threads) {
        const ShapesView x = as_shapes(X);
        const ShapesView y = as_shapes(Y);
        const TwoSampleOptions options{method, n_permutations,   seed,
                                       kernel, python_algebra(), as_span(groups)};
        const TwoSampleResult result = released(
            n_threads, [&](auto& execution) { return two_sample_test(x, y, options, execution); });
        return record("statistic"_a = result.statistic, "pvalue"_a = result.pvalue,
                      "converged"_a = result.converged);
      },
      "X"_a, "Y"_a, "method"_a, "n_permutations"_a, "seed"_a, "kernel"_a, "groups"_a,
      "n_threads"_a);
}

}  // namespace kendall_ext::bindings
