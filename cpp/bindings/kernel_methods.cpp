#include "common.hpp"
#include "kendall_ext/discriminant.hpp"
#include "kendall_ext/score_model.hpp"
#include "kernel_methods/kmeans.hpp"

namespace kendall_ext::bindings {
namespace {

py::object kmeans_record(KMeansResult result) {
  return record("labels"_a = to_array(std::move(result.labels)),
                "squared_norms"_a = to_array(std::move(result.squared_norms)),
                "objective"_a = to_array(std::move(result.objective)),
                "converged"_a = result.converged);
}

void bind_kmeans(py::module_& module) {
  py::class_<KMeansOptions>(module, "KMeansOptions")
      .def(py::init<Index, int, int, std::uint64_t>(), "n_clusters"_a, "n_init"_a, "max_iter"_a,
           "seed"_a);

  module.def(
      "kernel_kmeans",
      [](const Doubles& X, const Kernel& kernel, const KMeansOptions& options, int n_threads) {
        const ShapesView shapes = as_shapes(X);
        return kmeans_record(released(n_threads, [&](auto& execution) {
          return kernel_kmeans(shapes, kernel, options, execution);
        }));
      },
      "X"_a, "kernel"_a, "options"_a, "n_threads"_a);

  module.def(
      "feature_kmeans",
      [](const Doubles& features, const KMeansOptions& options, int n_threads) {
        const MatrixView rows = as_matrix(features);
        return kmeans_record(released(
            n_threads, [&](auto& execution) { return feature_kmeans(rows, options, execution); }));
      },
      "features"_a, "options"_a, "n_threads"_a);
}

void bind_score_models(py::module_& module) {
  module.def(
      "closeness",
      [](const Doubles& points, const Doubles& means, int n_threads) {
        const MatrixView rows = as_matrix(points);
        const MatrixView columns = as_matrix(means);
        return filled({rows.rows, columns.rows}, "The result", n_threads,
                      [&](auto out, auto& execution) { closeness(rows, columns, out, execution); });
      },
      "points"_a, "means"_a, "n_threads"_a);

  py::class_<ScoreModel>(module, "ScoreModel")
      .def_readonly("confidence", &ScoreModel::confidence)
      .def_readonly("loss", &ScoreModel::loss)
      .def_property_readonly("losses", array_member(&ScoreModel::losses))
      .def_property_readonly("whitening", array_member(&ScoreModel::whitening))
      .def_property_readonly("means", array_member(&ScoreModel::means));

  module.def(
      "fit_score_models",
      [](const Doubles& scores, const Doubles& fitted, const Indices& labels, const Indices& folds,
         const Doubles& weights, int n_threads) {
        const ScoreLabels given{as_span(labels), as_span(folds), as_span(weights)};
        return released(n_threads, [&](auto& execution) {
          return fit_score_models(as_span(scores), as_span(fitted), given, python_algebra(),
                                  execution);
        });
      },
      "scores"_a, "fitted"_a, "labels"_a, "folds"_a, "weights"_a, "n_threads"_a);
}

/// From the fields of the record that fit_typicality gives.
TypicalityParameters typicality_from(const py::dict& fields) {
  const auto reals = [&](const char* name) { return to_vector(Doubles(fields[name])); };
  return {reals("poles"),
          reals("means"),
          reals("basis"),
          reals("whitening"),
          to_vector(Indices(fields["covariances"])),
          reals("scales"),
          py::float_(fields["residual_variance"]),
          reals("distances")};
}

Doubles discriminant_variates(const DiscriminantModel& self, const Doubles& X, int n_threads) {
  const ShapesView shapes = as_shapes(X);
  return filled({shapes.n, self.n_variates()}, "The result", n_threads,
                [&](auto out, auto& execution) { self.evaluate(shapes, {out}, execution); });
}

void bind_discriminant(py::module_& module) {
  module.def(
      "fit_typicality",
      [](const Doubles& X, const Indices& labels, const Indices& assigned, const Indices& folds,
         Equivalence equivalence, int n_threads) {
        const ShapesView shapes = as_shapes(X);
        const TypicalityLabels given{as_span(labels), as_span(assigned), as_span(folds)};
        TypicalityParameters fit = released(n_threads, [&](auto& execution) {
          return fit_typicality(shapes, given, with_equivalence(TypicalityOptions{}, equivalence),
                                execution);
        });
        const Index c = std::ssize(fit.scales);
        const Index d = std::ssize(fit.means) / c;
        const Index rows = std::ssize(fit.basis) / d;
        const Index r = rows > 0 ? rows : d;
        const Index n_covariances = std::ssize(fit.whitening) / (r * r);
        return record("poles"_a = to_array(std::move(fit.poles), {c, shapes.k, shapes.m}),
                      "means"_a = to_array(std::move(fit.means), {c, d}),
                      "basis"_a = to_array(std::move(fit.basis), {rows, d}),
                      "whitening"_a = to_array(std::move(fit.whitening), {n_covariances, r, r}),
                      "covariances"_a = to_array(std::move(fit.covariances)),
                      "scales"_a = to_array(std::move(fit.scales)),
                      "residual_variance"_a = fit.residual_variance,
                      "distances"_a = to_array(std::move(fit.distances)));
      },
      "X"_a, "labels"_a, "assigned"_a, "folds"_a, "equivalence"_a, "n_threads"_a);

  py::class_<Typicality>(module, "Typicality")
      .def(py::init([](Index k, Index m, const py::dict& fields, Equivalence equivalence) {
             return Typicality(k, m, typicality_from(fields),
                               with_equivalence(TypicalityOptions{}, equivalence));
           }),
           "k"_a, "m"_a, "fields"_a, "equivalence"_a);

  py::class_<DiscriminantModel>(module, "DiscriminantModel")
      .def(py::init([](const Doubles& centers, const Kernel& kernel, const Doubles& coefficients,
                       const Doubles& intercept, const Doubles& means, const Doubles& priors,
                       double confidence, const std::optional<py::dict>& typicality,
                       const std::optional<Doubles>& donors, Index n_neighbors,
                       double residual_share, int n_threads) {
             DiscriminantParameters given{as_shapes(centers), kernel,         as_span(coefficients),
                                          as_span(intercept), as_span(means), as_span(priors),
                                          confidence};
             if (typicality) given.typicality = typicality_from(*typicality);
             if (donors) given.donors = as_shapes(*donors);
             given.completion = {n_neighbors, residual_share};
             return released(n_threads,
                             [&](auto& execution) { return DiscriminantModel(given, execution); });
           }),
           "centers"_a, "kernel"_a, "coefficients"_a, "intercept"_a, "means"_a, "priors"_a,
           "confidence"_a, "typicality"_a, "donors"_a, "n_neighbors"_a, "residual_share"_a,
           "n_threads"_a)
      .def_property_readonly("width", &DiscriminantModel::numbers_per_shape)
      .def("variates", &discriminant_variates, "X"_a, "n_threads"_a);
}

}  // namespace

void bind_kernel_methods(py::module_& module) {
  bind_kmeans(module);
  bind_score_models(module);
  bind_discriminant(module);
}

}  // namespace kendall_ext::bindings
