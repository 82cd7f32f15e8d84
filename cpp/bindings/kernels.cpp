#include "kendall_ext/kernels.hpp"
#include "kendall_ext/pivoted_cholesky.hpp"

#include <algorithm>

#include "common.hpp"
#include "kernels/formula.hpp"

namespace kendall_ext::bindings {
namespace {

/// The matrix of X against Y, or against itself, from a pair of overloads.
template <class Options, class Fill>
Doubles pairwise(const Doubles& X, const std::optional<Doubles>& Y, const Options& options,
                 int n_threads, std::string_view what, const Fill& fill) {
  const ShapesView x = as_shapes(X);
  const ShapesView y = Y ? as_shapes(*Y) : x;
  return filled({x.n, y.n}, what, n_threads, [&](auto out, auto& execution) {
    Y ? fill(x, y, options, out, execution) : fill(x, options, out, execution);
  });
}

void bind_kernel_options(py::module_& module) {
  py::native_enum<KernelType>(module, "KernelType", "enum.Enum")
      .value("gaussian", KernelType::gaussian)
      .value("laplacian", KernelType::laplacian)
      .value("linear", KernelType::linear)
      .value("polynomial", KernelType::polynomial)
      .finalize();

  py::native_enum<Metric>(module, "Metric", "enum.Enum")
      .value("riemannian", Metric::riemannian)
      .value("full_procrustes", Metric::full_procrustes)
      .value("partial_procrustes", Metric::partial_procrustes)
      .value("embedding", Metric::embedding)
      .finalize();

  py::class_<Kernel>(module, "Kernel")
      .def(py::init([](KernelType type, std::optional<double> gamma, int degree, double coef0,
                       Equivalence equivalence, std::optional<double> divisor) {
             return with_equivalence(Kernel{.type = type,
                                            .gamma = gamma,
                                            .degree = degree,
                                            .coef0 = coef0,
                                            .divisor = divisor},
                                     equivalence);
           }),
           "type"_a, "gamma"_a, "degree"_a, "coef0"_a, "equivalence"_a, "divisor"_a = py::none())
      .def_readonly("gamma", &Kernel::gamma)
      .def_readonly("divisor", &Kernel::divisor)
      .def_property_readonly("equivalence", equivalence_of<Kernel>)
      .def_property_readonly("is_stationary", is_stationary)
      .def(
          "with_scale",
          [](Kernel self, std::optional<double> gamma, std::optional<double> divisor) {
            self.gamma = gamma;
            self.divisor = divisor;
            return self;
          },
          "gamma"_a, "divisor"_a = py::none())
      .def("with_equivalence", with_equivalence<Kernel>, "equivalence"_a)
      .def("__reduce__", [](const Kernel& self) {
        return py::make_tuple(py::type::of<Kernel>(),
                              py::make_tuple(self.type, self.gamma, self.degree, self.coef0,
                                             equivalence_of(self), self.divisor));
      });

  py::class_<DistanceOptions>(module, "DistanceOptions")
      .def(py::init([](Metric metric, Equivalence equivalence) {
             return with_equivalence(DistanceOptions{metric}, equivalence);
           }),
           "metric"_a, "equivalence"_a);
}

void bind_pivoted_cholesky(py::module_& module) {
  const auto copy = []<class T>(std::span<const T> values) {
    return to_array(std::vector<T>(values.begin(), values.end()));
  };
  py::class_<PivotedCholesky>(module, "PivotedCholesky")
      .def(py::init([](const Doubles& X, const Kernel& kernel, Index max_rank, std::uint64_t seed,
                       const std::optional<Doubles>& weights, int n_threads) {
             const ShapesView shapes = as_shapes(X);
             const PivotOptions options{max_rank, seed, as_span(weights)};
             return released(n_threads, [&](auto& execution) {
               return PivotedCholesky(shapes, kernel, options, execution);
             });
           }),
           "X"_a, "kernel"_a, "max_rank"_a, "seed"_a, "weights"_a, "n_threads"_a)
      .def(
          "grow",
          [](PivotedCholesky& self, Index rank, double tolerance, int n_threads) {
            released(n_threads, [&](auto& execution) { self.grow(rank, tolerance, execution); });
          },
          "rank"_a, "tolerance"_a, "n_threads"_a)
      .def_property_readonly("factor",
                             [](const py::object& self) {
                               const MatrixView view = self.cast<PivotedCholesky&>().factor();
                               return Doubles({view.rows, view.columns}, view.data, self);
                             })
      .def_property_readonly("pivots",
                             [copy](const PivotedCholesky& self) { return copy(self.pivots()); })
      .def_property_readonly(
          "residuals", [copy](const PivotedCholesky& self) { return copy(self.residuals()); });
}

}  // namespace

void bind_kernels(py::module_& module) {
  bind_kernel_options(module);

  module.def(
      "fit_kernel",
      [](const Doubles& X, const Kernel& kernel, int n_threads) {
        const ShapesView shapes = as_shapes(X);
        return released(n_threads,
                        [&](auto& execution) { return fit_kernel(shapes, kernel, execution); });
      },
      "X"_a, "kernel"_a, "n_threads"_a);

  module.def(
      "kernel_matrix",
      [](const Doubles& X, const std::optional<Doubles>& Y, const Kernel& kernel, int n_threads) {
        return pairwise(X, Y, kernel, n_threads, "The kernel matrix",
                        [](const auto&... arguments) { kernel_matrix(arguments...); });
      },
      "X"_a, "Y"_a, "kernel"_a, "n_threads"_a);

  module.def(
      "kernel_diagonal",
      [](const Doubles& X, const Kernel& kernel, int n_threads) {
        const ShapesView shapes = as_shapes(X);
        return filled({shapes.n}, "The result", n_threads, [&](auto out, auto& execution) {
          kernel_diagonal(shapes, kernel, out, execution);
        });
      },
      "X"_a, "kernel"_a, "n_threads"_a);

  module.def(
      "pairwise_distances",
      [](const Doubles& X, const std::optional<Doubles>& Y, const DistanceOptions& options,
         int n_threads) {
        return pairwise(X, Y, options, n_threads, "The distance matrix",
                        [](const auto&... arguments) { pairwise_distances(arguments...); });
      },
      "X"_a, "Y"_a, "options"_a, "n_threads"_a);

  module.def(
      "distance",
      [](const Doubles& X, const Doubles& Y, const DistanceOptions& options, int n_threads) {
        const ShapesView x = as_shapes(X);
        const ShapesView y = as_shapes(Y);
        return filled({std::max(x.n, y.n)}, "The result", n_threads,
                      [&](auto out, auto& execution) { distance(x, y, options, out, execution); });
      },
      "X"_a, "Y"_a, "options"_a, "n_threads"_a);

  py::class_<KernelExpansion>(module, "KernelExpansion")
      .def(py::init([](const Doubles& centers, const Kernel& kernel, const Doubles& coefficients,
                       const Doubles& intercept, int n_threads) {
             const ShapesView shapes = as_shapes(centers);
             return released(n_threads, [&](auto& execution) {
               return KernelExpansion(shapes, kernel, as_span(coefficients), as_span(intercept),
                                      execution);
             });
           }),
           "centers"_a, "kernel"_a, "coefficients"_a, "intercept"_a, "n_threads"_a)
      .def(
          "evaluate",
          [](const KernelExpansion& self, const Doubles& X, int n_threads) {
            const ShapesView shapes = as_shapes(X);
            return filled(
                {shapes.n, self.n_outputs()}, "The result", n_threads,
                [&](auto out, auto& execution) { self.evaluate(shapes, out, execution); });
          },
          "X"_a, "n_threads"_a);
  bind_pivoted_cholesky(module);
}

}  // namespace kendall_ext::bindings
