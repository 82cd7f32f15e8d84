#include "kendall_ext/shapes.hpp"

#include <algorithm>

#include "common.hpp"

namespace kendall_ext::bindings {

void bind_shapes(py::module_& module) {
  module.def(
      "centroid_size",
      [](const Doubles& X, int n_threads) {
        const ShapesView shapes = as_shapes(X);
        return filled({shapes.n}, "The result", n_threads,
                      [&](auto out, auto& execution) { centroid_size(shapes, out, execution); });
      },
      "X"_a, "n_threads"_a);

  module.def(
      "preshape",
      [](const Doubles& X, bool helmert, int n_threads) {
        const ShapesView shapes = as_shapes(X);
        const Index rows = std::max<Index>(0, shapes.k - (helmert ? 1 : 0));
        return filled(
            {shapes.n, rows, shapes.m}, "The result", n_threads,
            [&](auto out, auto& execution) { preshape(shapes, helmert, out, execution); });
      },
      "X"_a, "helmert"_a, "n_threads"_a);

  module.def(
      "invariants",
      [](const Doubles& X, Equivalence equivalence, int n_threads) {
        const ShapesView shapes = as_shapes(X);
        const double count = invariant_count(shapes.k, shapes.m, equivalence.allow_reflection);
        // Checked in floating point first, since the count can exceed every integer type.
        const char* what = "The invariant matrix (which kernels and distances do not need)";
        require_memory(8 * count * static_cast<double>(std::max<Index>(shapes.n, 1)), what);
        return filled({shapes.n, static_cast<Index>(count)}, what, n_threads,
                      [&](auto out, auto& execution) {
                        invariants(shapes, equivalence.allow_reflection, out, execution);
                      });
      },
      "X"_a, "equivalence"_a, "n_threads"_a);
}

}  // namespace kendall_ext::bindings
