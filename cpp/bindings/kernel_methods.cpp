#include "common.hpp"
#include "kendall_ext/clustering.hpp"

namespace kendall_ext::bindings {
namespace {

py::tuple kmeans_tuple(KMeansResult result) {
  return py::make_tuple(to_array(std::move(result.labels)),
                        to_array(std::move(result.squared_norms)),
                        to_array(std::move(result.objective)), result.converged);
}

}  // namespace

void bind_kernel_methods(py::module_& module) {
  module.def("kernel_kmeans", [](const Doubles& X, const Kernel& kernel, Index n_clusters,
                                 int n_init, int max_iter, std::uint64_t seed, int n_threads) {
    const ShapesView shapes = as_shapes(X);
    return kmeans_tuple(released(n_threads, [&](auto& execution) {
      return kernel_kmeans(shapes, kernel, {n_clusters, n_init, max_iter, seed}, execution);
    }));
  });

  module.def("feature_kmeans", [](const Doubles& features, Index n_clusters, int n_init,
                                  int max_iter, std::uint64_t seed, int n_threads) {
    const Index n = features.shape(1);
    return kmeans_tuple(released(n_threads, [&](auto& execution) {
      return feature_kmeans(as_span(features), n, {n_clusters, n_init, max_iter, seed}, execution);
    }));
  });

  module.def("kernel_diagonal", [](const Doubles& X, const Kernel& kernel, int n_threads) {
    const ShapesView shapes = as_shapes(X);
    return filled({shapes.n}, "The result", n_threads, [&](auto out, auto& execution) {
      kernel_diagonal(shapes, kernel, out, execution);
    });
  });
}

}  // namespace kendall_ext::bindings
