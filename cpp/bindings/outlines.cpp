#include "kendall_ext/outlines.hpp"

#include "common.hpp"

namespace kendall_ext::bindings {

void bind_outlines(py::module_& module) {
  module.def(
      "resample_curve",
      [](const Doubles& points, Index n_points, bool closed) {
        const Index m = as_matrix(points).columns;
        return to_array(resample_curve(as_span(points), m, n_points, closed), {n_points, m});
      },
      "points"_a, "n_points"_a, "closed"_a);
  module.def(
      "mean_outline",
      [](const Doubles& points, const Indices& lengths, Equivalence equivalence, int n_threads) {
        const OutlinesView view{as_span(points), as_span(lengths), as_matrix(points).columns};
        std::vector<double> mean = released(n_threads, [&](const Execution& execution) {
          return mean_outline(view, with_equivalence(OutlineOptions{}, equivalence), execution);
        });
        const Index rows = std::ssize(mean) / view.m;
        return to_array(std::move(mean), {rows, view.m});
      },
      "points"_a, "lengths"_a, "equivalence"_a, "n_threads"_a);
  module.def(
      "outline_landmarks",
      [](const Doubles& points, const Indices& lengths, const Doubles& mean, Index n_points,
         Equivalence equivalence, int n_threads) {
        const OutlinesView view{as_span(points), as_span(lengths), as_matrix(points).columns};
        return filled({lengths.size(), n_points, view.m}, "The outlines' landmarks", n_threads,
                      [&](std::span<double> out, const Execution& execution) {
                        outline_landmarks(view, as_span(mean), n_points, out,
                                          with_equivalence(OutlineOptions{}, equivalence),
                                          execution);
                      });
      },
      "points"_a, "lengths"_a, "mean"_a, "n_points"_a, "equivalence"_a, "n_threads"_a);
}

}  // namespace kendall_ext::bindings
