#include "common.hpp"
#include "kendall_ext/pga.hpp"
#include "kendall_ext/regression.hpp"
#include "kendall_ext/score_model.hpp"
#include "kendall_ext/two_sample.hpp"

namespace kendall_ext::bindings {
namespace {

/// An array on the core's memory, valid during one call.
Doubles borrowed(MatrixView view) {
  return Doubles({view.rows, view.columns}, view.data, py::none());
}

/// NumPy's and SciPy's LAPACK, by way of kendall_ext._support.lapack.
LinearAlgebra python_algebra() {
  return {[](MatrixView symmetric, Index count, double* values, double* vectors) {
    const py::gil_scoped_acquire acquire;
    py::module_::import("kendall_ext._support.lapack")
        .attr("leading_eigenpairs")(borrowed(symmetric), borrowed({values, 1, count}),
                                    borrowed({vectors, count, symmetric.rows}));
  }};
}

PgaMethod pga_method(bool exact) { return exact ? PgaMethod::exact : PgaMethod::tangent; }

void bind_score_models(py::module_& module) {
  module.def("closeness", [](const Doubles& points, const Doubles& means, int n_threads) {
    const MatrixView rows{points.data(), points.shape(0), points.shape(1)};
    const MatrixView columns{means.data(), means.shape(0), means.shape(1)};
    return filled({rows.rows, columns.rows}, "The result", n_threads,
                  [&](auto out, auto& execution) { closeness(rows, columns, out, execution); });
  });

  py::class_<ScoreModel>(module, "ScoreModel")
      .def_readonly("confidence", &ScoreModel::confidence)
      .def_readonly("loss", &ScoreModel::loss)
      .def_property_readonly(
          "whitening",
          [](const ScoreModel& model) { return to_array(std::vector(model.whitening)); })
      .def_property_readonly(
          "means", [](const ScoreModel& model) { return to_array(std::vector(model.means)); });

  module.def("fit_score_models", [](const Doubles& scores, const Doubles& fitted,
                                    const Indices& labels, const Indices& mates, int n_threads) {
    const ScoreLabels given{as_span(labels), as_span(mates)};
    return released(n_threads, [&](auto& execution) {
      return fit_score_models(as_span(scores), as_span(fitted), given, python_algebra(), execution);
    });
  });
}

void bind_pga(py::module_& module) {
  module.def("fit_pga", [](const Doubles& X, Index n_components, bool exact,
                           const MeanOptions& search, int n_threads) {
    const ShapesView shapes = as_shapes(X);
    const PgaOptions options{n_components, pga_method(exact), search, python_algebra()};
    PgaResult fit =
        released(n_threads, [&](auto& execution) { return fit_pga(shapes, options, execution); });
    return py::make_tuple(to_array(std::move(fit.mean), {fit.k, fit.m}),
                          to_array(std::move(fit.components), {fit.n_components, fit.k, fit.m}),
                          to_array(std::move(fit.scores), {shapes.n, fit.n_components}),
                          to_array(std::move(fit.explained_variance)), fit.total_variance,
                          fit.n_iter, fit.converged);
  });

  module.def("pga_scores", [](const Doubles& mean, const Doubles& components, bool exact,
                              bool allow_reflection, const Doubles& X, int n_threads) {
    const PgaBasis basis{as_shapes(mean), as_shapes(components), pga_method(exact),
                         allow_reflection};
    const ShapesView shapes = as_shapes(X);
    return filled({shapes.n, basis.components.n}, "The result", n_threads,
                  [&](auto out, auto& execution) { pga_scores(basis, shapes, out, execution); });
  });

  module.def("pga_shapes", [](const Doubles& mean, const Doubles& components, const Doubles& scores,
                              int n_threads) {
    const PgaBasis basis{as_shapes(mean), as_shapes(components)};
    const auto values = as_span(scores);
    return filled({scores.shape(0), basis.mean.k, basis.mean.m}, "The result", n_threads,
                  [&](auto out, auto& execution) { pga_shapes(basis, values, out, execution); });
  });
}

void bind_regression(py::module_& module) {
  module.def(
      "geodesic_regression", [](const Doubles& X, const Doubles& y, Index n_permutations,
                                std::uint64_t seed, const MeanOptions& search, int n_threads) {
        const ShapesView shapes = as_shapes(y);
        const auto covariates = as_span(X);
        RegressionResult fit = released(n_threads, [&](auto& execution) {
          return geodesic_regression(covariates, shapes, {n_permutations, seed, search}, execution);
        });
        const Index p = std::ssize(fit.covariate_mean);
        return py::make_tuple(to_array(std::move(fit.intercept), {fit.k, fit.m}),
                              to_array(std::move(fit.slopes), {p, fit.k, fit.m}),
                              to_array(std::move(fit.covariate_mean)), fit.r_squared, fit.pvalue,
                              fit.n_iter, fit.converged);
      });

  module.def("predict_shapes", [](const Doubles& intercept, const Doubles& slopes,
                                  const Doubles& covariate_mean, const Doubles& X, int n_threads) {
    const RegressionModel model{as_shapes(intercept), as_shapes(slopes), as_span(covariate_mean)};
    const auto covariates = as_span(X);
    return filled(
        {X.shape(0), model.slopes.k, model.slopes.m}, "The result", n_threads,
        [&](auto out, auto& execution) { predict_shapes(model, covariates, out, execution); });
  });
}

}  // namespace

void bind_statistics(py::module_& module) {
  bind_pga(module);
  bind_score_models(module);
  bind_regression(module);

  module.def(
      "two_sample_test", [](const Doubles& X, const Doubles& Y, int method, Index n_permutations,
                            std::uint64_t seed, const Kernel& kernel, int n_threads) {
        const ShapesView x = as_shapes(X);
        const ShapesView y = as_shapes(Y);
        const TwoSampleOptions options{static_cast<TwoSampleMethod>(method), n_permutations, seed,
                                       kernel, python_algebra()};
        const TwoSampleResult result = released(
            n_threads, [&](auto& execution) { return two_sample_test(x, y, options, execution); });
        return py::make_tuple(result.statistic, result.pvalue, result.converged);
      });
}

}  // namespace kendall_ext::bindings
