#include "kendall_ext/screening.hpp"

#include "common.hpp"

namespace kendall_ext::bindings {

void bind_screening(py::module_& module) {
  module.def("fit_templates", [](const Doubles& X, const Doubles& templates, const Indices& choice,
                                 bool allow_reflection, int n_threads) {
    const ShapesView shapes = as_shapes(X);
    const ShapesView targets = as_shapes(templates);
    TemplateFits fits = released(n_threads, [&](const Execution& execution) {
      return fit_templates(shapes, targets, as_span(choice), allow_reflection, execution);
    });
    return py::make_tuple(to_array(std::move(fits.aligned), {shapes.n, shapes.k, shapes.m}),
                          to_array(std::move(fits.distance)), to_array(std::move(fits.reflected)));
  });
  module.def("best_swaps",
             [](const Doubles& X, const Doubles& templates, const Indices& choice, int n_threads) {
               const ShapesView shapes = as_shapes(X);
               const ShapesView targets = as_shapes(templates);
               const auto work = [&](const Execution& execution) {
                 return best_swaps(shapes, targets, as_span(choice), execution);
               };
               return to_array(released(n_threads, work), {shapes.n, 2});
             });
  module.def("impute", [](const Doubles& X, const Doubles& energy, Index n_anchors, int n_threads) {
    const ShapesView shapes = as_shapes(X);
    return filled({shapes.n, shapes.k, shapes.m}, "The completed shapes", n_threads,
                  [&](std::span<double> out, const Execution& execution) {
                    impute(shapes, as_span(energy), n_anchors, out, execution);
                  });
  });
}

}  // namespace kendall_ext::bindings
