#include "common.hpp"
#include "prediction/predictor.hpp"

namespace kendall_ext::bindings {
namespace {

/// One table of answers, of this width, or with one axis if there is none.
template <class T>
py::array_t<T> answers(const Predictor& self, const Doubles& X, std::span<T> Outputs::* wanted,
                       std::optional<Index> width, int n_threads) {
  const ShapesView shapes = as_shapes(X);
  require_memory(8.0 * static_cast<double>(shapes.n * width.value_or(1)), "The result");
  py::array_t<T> table = width ? py::array_t<T>({shapes.n, *width}) : py::array_t<T>(shapes.n);
  Outputs out;
  out.*wanted = std::span(table.mutable_data(), table.size());
  released(n_threads, [&](auto& execution) { self.evaluate(shapes, out, execution); });
  return table;
}

/// Both in one pass, which completes a shape with gaps only once.
py::object probabilities_and_typicality(const Predictor& self, const Doubles& X, int n_threads) {
  const ShapesView shapes = as_shapes(X);
  Doubles p_values(shapes.n);
  const std::span<double> typicality(p_values.mutable_data(), p_values.size());
  const Doubles table =
      filled({shapes.n, self.n_classes}, "The result", n_threads, [&](auto out, auto& execution) {
        self.evaluate(shapes, {.probabilities = out, .typicality = typicality}, execution);
      });
  return py::make_tuple(table, p_values);
}

}  // namespace

void bind_prediction(py::module_& module) {
  py::class_<Predictor>(module, "Predictor")
      .def(
          "labels",
          [](const Predictor& self, const Doubles& X, int n_threads) {
            return answers(self, X, &Outputs::labels, std::nullopt, n_threads);
          },
          "X"_a, "n_threads"_a)
      .def(
          "scores",
          [](const Predictor& self, const Doubles& X, int n_threads) {
            return answers(self, X, &Outputs::scores, self.n_scores, n_threads);
          },
          "X"_a, "n_threads"_a)
      .def(
          "probabilities",
          [](const Predictor& self, const Doubles& X, int n_threads) {
            return answers(self, X, &Outputs::probabilities, self.n_classes, n_threads);
          },
          "X"_a, "n_threads"_a)
      .def(
          "typicality",
          [](const Predictor& self, const Doubles& X, int n_threads) {
            return answers(self, X, &Outputs::typicality, std::nullopt, n_threads);
          },
          "X"_a, "n_threads"_a)
      .def("probabilities_and_typicality", &probabilities_and_typicality, "X"_a, "n_threads"_a);

  module.def("svc_predictor", &svc_predictor, "model"_a, "by_pair"_a);
  module.def("discriminant_predictor", &discriminant_predictor, "model"_a);
  module.def("regression_predictor", &regression_predictor, "function"_a);
  module.def("one_class_predictor", &one_class_predictor, "function"_a);
  module.def("with_typicality", &with_typicality, "model"_a, "typicality"_a);
}

}  // namespace kendall_ext::bindings
