#include "kendall_ext/imputation.hpp"

#include "common.hpp"
#include "screening/screening.hpp"

namespace kendall_ext::bindings {
namespace {

using MeasuredFlags = py::array_t<std::uint8_t, py::array::c_style>;

/// The shapes that work(shapes, out, execution) completes, and an error for each that it cannot.
template <class Work>
py::object completion(const Doubles& X, int n_threads, const Work& work) {
  const ShapesView shapes = as_shapes(X);
  std::vector<SpecimenError> errors;
  const Doubles out = filled({shapes.n, shapes.k, shapes.m}, "The completed shapes", n_threads,
                             [&](std::span<double> values, const Execution& execution) {
                               errors = work(shapes, values, execution);
                             });
  py::list faults;
  for (const SpecimenError& error : errors) {
    faults.append(python_error(error));
  }
  return record("shapes"_a = out, "faults"_a = faults);
}

}  // namespace

void bind_imputation(py::module_& module) {
  module.def(
      "impute",
      [](const Doubles& X, const Doubles& energy, Index n_anchors, int n_threads) {
        return completion(X, n_threads, [&](ShapesView shapes, auto out, const auto& execution) {
          return impute(shapes, as_span(energy), n_anchors, out, execution);
        });
      },
      "X"_a, "energy"_a, "n_anchors"_a, "n_threads"_a);
  module.def(
      "complete_examples",
      [](const Doubles& X, Equivalence equivalence, int n_threads) {
        const ShapesView shapes = as_shapes(X);
        Examples found = released(n_threads, [&](const Execution& execution) {
          return complete_examples(shapes, with_equivalence(ImputeOptions{}, equivalence),
                                   execution);
        });
        return record(
            "shapes"_a = to_array(std::move(found.shapes), {shapes.n, shapes.k, shapes.m}),
            "measured"_a = to_array(std::move(found.measured), {shapes.n, shapes.k}));
      },
      "X"_a, "equivalence"_a, "n_threads"_a);
  py::class_<RegressionImputer>(module, "RegressionImputer")
      .def(py::init([](const Doubles& examples, const MeasuredFlags& measured,
                       Equivalence equivalence, int n_threads) {
             const ShapesView shapes = as_shapes(examples);
             return released(n_threads, [&](const Execution& execution) {
               return RegressionImputer(shapes, as_span(measured),
                                        with_equivalence(ImputeOptions{}, equivalence), execution);
             });
           }),
           "examples"_a, "measured"_a, "equivalence"_a, "n_threads"_a)
      .def(
          "impute",
          [](const RegressionImputer& self, const Doubles& X, int n_threads) {
            return completion(X, n_threads,
                              [&](ShapesView shapes, auto out, const auto& execution) {
                                return self.impute(shapes, out, execution);
                              });
          },
          "X"_a, "n_threads"_a);
  module.def(
      "blend_mirror_images",
      [](const Doubles& X, const Doubles& mean, const Indices& pairs, double weight,
         Doubles& completed, Equivalence equivalence, int n_threads) {
        const ShapesView shapes = as_shapes(X);
        const std::span<double> out(completed.mutable_data(), completed.size());
        released(n_threads, [&](const Execution& execution) {
          blend_mirror_images(shapes, as_span(mean), as_span(pairs), weight, out,
                              with_equivalence(ImputeOptions{}, equivalence), execution);
        });
      },
      "X"_a, "mean"_a, "pairs"_a, "weight"_a, "filled"_a.noconvert(), "equivalence"_a,
      "n_threads"_a);
}

}  // namespace kendall_ext::bindings
