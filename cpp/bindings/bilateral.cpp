#include "kendall_ext/bilateral.hpp"

#include "common.hpp"
#include "geometry/mirror.hpp"

namespace kendall_ext::bindings {

void bind_bilateral(py::module_& module) {
  module.def(
      "mirror_partners",
      [](const Indices& pairs, Index k) { return to_array(mirror_partners(as_span(pairs), k)); },
      "pairs"_a, "n_landmarks"_a);
  const auto define = [&](const char* name, auto* part) {
    module.def(
        name,
        [part](const Doubles& X, const Indices& pairs, int n_threads) {
          const ShapesView shapes = as_shapes(X);
          return filled({shapes.n, shapes.k, shapes.m}, "The parts of the shapes", n_threads,
                        [&](std::span<double> out, const Execution& execution) {
                          part(shapes, as_span(pairs), out, execution);
                        });
        },
        "X"_a, "pairs"_a, "n_threads"_a);
  };
  define("symmetric_part", symmetric_part);
  define("asymmetric_part", asymmetric_part);
}

}  // namespace kendall_ext::bindings
