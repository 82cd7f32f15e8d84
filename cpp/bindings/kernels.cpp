#include "kendall_ext/kernels.hpp"

#include <algorithm>

#include "common.hpp"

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

}  // namespace

void bind_kernels(py::module_& module) {
  py::class_<Kernel>(module, "Kernel")
      .def(py::init([](int type, std::optional<double> gamma, int degree, double coef0,
                       bool allow_reflection, double size_weight, std::optional<double> divisor) {
        const Kernel kernel{static_cast<KernelType>(type),
                            gamma,
                            degree,
                            coef0,
                            allow_reflection,
                            size_weight,
                            divisor};
        return kernel;
      }))
      .def_readwrite("gamma", &Kernel::gamma)
      .def_readwrite("divisor", &Kernel::divisor);

  py::class_<DistanceOptions>(module, "DistanceOptions")
      .def(py::init([](int metric, bool allow_reflection) {
        return DistanceOptions{static_cast<Metric>(metric), allow_reflection};
      }));

  module.def("fit_kernel", [](const Doubles& X, const Kernel& kernel, int n_threads) {
    const ShapesView shapes = as_shapes(X);
    return released(n_threads,
                    [&](auto& execution) { return fit_kernel(shapes, kernel, execution); });
  });

  module.def("kernel_matrix", [](const Doubles& X, const std::optional<Doubles>& Y,
                                 const Kernel& kernel, int n_threads) {
    return pairwise(X, Y, kernel, n_threads, "The kernel matrix",
                    [](const auto&... arguments) { kernel_matrix(arguments...); });
  });

  module.def("pairwise_distances", [](const Doubles& X, const std::optional<Doubles>& Y,
                                      const DistanceOptions& options, int n_threads) {
    return pairwise(X, Y, options, n_threads, "The distance matrix",
                    [](const auto&... arguments) { pairwise_distances(arguments...); });
  });

  module.def("distance", [](const Doubles& X, const Doubles& Y, const DistanceOptions& options,
                            int n_threads) {
    const ShapesView x = as_shapes(X);
    const ShapesView y = as_shapes(Y);
    return filled({std::max(x.n, y.n)}, "The result", n_threads,
                  [&](auto out, auto& execution) { distance(x, y, options, out, execution); });
  });

  py::class_<KernelExpansion>(module, "KernelExpansion")
      .def(py::init([](const Doubles& centres, const Kernel& kernel, const Doubles& coefficients,
                       const Doubles& intercept, int n_threads) {
        const ShapesView shapes = as_shapes(centres);
        return released(n_threads, [&](auto& execution) {
          return KernelExpansion(shapes, kernel, as_span(coefficients), as_span(intercept),
                                 execution);
        });
      }))
      .def("evaluate", [](const KernelExpansion& self, const Doubles& X, int n_threads) {
        const ShapesView shapes = as_shapes(X);
        return filled({shapes.n, self.n_outputs()}, "The result", n_threads,
                      [&](auto out, auto& execution) { self.evaluate(shapes, out, execution); });
      });
}

}  // namespace kendall_ext::bindings
