#include "common.hpp"
#include "kendall_ext/score_model.hpp"
#include "kernel_methods/kmeans.hpp"

namespace kendall_ext::bindings {
namespace {

py::object kmeans_record(KMeansResult result) {
  return record("labels"_a = to_array(std::move(result.labels)),
                "squared_norms"_a = to_array(std::move(result.squared_norms)),
                "objective"_a = to_array(std::move(result.objective)), "converged"_a = result.converged);
}

void bind_kmeans(py::module_& module) {
  py::class_<KMeansOptions>(module, "KMeansOptions")
      .def(py::init<Index, int, int, std::uint64_t>(), "n_clusters"_a, "n_init"_a, "max_iter"_a, "seed"_a);

  module.def("kernel_kmeans", [](const Doubles& X, const Kernel& kernel, const KMeansOptions& options, int n_threads) {
    const ShapesView shapes = as_shapes(X);
    return kmeans_record(released(n_threads, [&](auto& execution) {
      return kernel_kmeans(shapes, kernel, options, execution);
    }));
  }, "X"_a, "kernel"_a, "options"_a, "n_threads"_a);

  module.def("feature_kmeans", [](const Doubles& features, const KMeansOptions& options, int n_threads) {
    const MatrixView rows = as_matrix(features);
    return kmeans_record(released(n_threads, [&](auto& execution) {
      return feature_kmeans(rows, options, execution);
    }));
  }, "features"_a, "options"_a, "n_threads"_a);
}

void bind_score_models(py::module_& module) {
  module.def("closeness", [](const Doubles& points, const Doubles& means, int n_threads) {
    const MatrixView rows = as_matrix(points);
    const MatrixView columns = as_matrix(means);
    return filled({rows.rows, columns.rows}, "The result", n_threads,
                  [&](auto out, auto& execution) { closeness(rows, columns, out, execution); });
  }, "points"_a, "means"_a, "n_threads"_a);

  py::class_<ScoreModel>(module, "ScoreModel")
      .def_readonly("confidence", &ScoreModel::confidence)
      .def_readonly("loss", &ScoreModel::loss)
      .def_property_readonly("whitening", array_member(&ScoreModel::whitening))
      .def_property_readonly("means", array_member(&ScoreModel::means));

  module.def("fit_score_models", [](const Doubles& scores, const Doubles& fitted,
                                    const Indices& labels, const Indices& folds, int n_threads) {
    const ScoreLabels given{as_span(labels), as_span(folds)};
    return released(n_threads, [&](auto& execution) {
      return fit_score_models(as_span(scores), as_span(fitted), given, python_algebra(), execution);
    });
  }, "scores"_a, "fitted"_a, "labels"_a, "folds"_a, "n_threads"_a);
}

}  // namespace

void bind_kernel_methods(py::module_& module) {
  bind_kmeans(module);
  bind_score_models(module);
}

}  // namespace kendall_ext::bindings
