#include "screening/screening.hpp"

#include "common.hpp"

namespace kendall_ext::bindings {

void bind_imputation(py::module_& module);
void bind_bilateral(py::module_& module);
void bind_outlines(py::module_& module);

void bind_screening(py::module_& module) {
  module.def(
      "fit_templates",
      [](const Doubles& X, const Doubles& templates, const Indices& choice, Equivalence equivalence,
         int n_threads) {
        const ShapesView shapes = as_shapes(X);
        const ShapesView targets = as_shapes(templates);
        TemplateFits fits = released(n_threads, [&](const Execution& execution) {
          return fit_templates(shapes, targets, as_span(choice), equivalence, execution);
        });
        return record(
            "aligned"_a = to_array(std::move(fits.aligned), {shapes.n, shapes.k, shapes.m}),
            "distance"_a = to_array(std::move(fits.distance)),
            "reflected"_a = to_array(std::move(fits.reflected)));
      },
      "X"_a, "templates"_a, "choice"_a, "equivalence"_a, "n_threads"_a);
  module.def(
      "best_swaps",
      [](const Doubles& X, const Doubles& templates, const Indices& choice, int n_threads) {
        const ShapesView shapes = as_shapes(X);
        const ShapesView targets = as_shapes(templates);
        const auto work = [&](const Execution& execution) {
          return best_swaps(shapes, targets, as_span(choice), execution);
        };
        return to_array(released(n_threads, work), {shapes.n, 2});
      },
      "X"_a, "templates"_a, "choice"_a, "n_threads"_a);
  bind_imputation(module);
  bind_bilateral(module);
  bind_outlines(module);
}

}  // namespace kendall_ext::bindings
