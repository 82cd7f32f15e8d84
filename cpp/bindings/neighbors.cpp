#include "kendall_ext/neighbors.hpp"

#include "common.hpp"

namespace kendall_ext::bindings {
namespace {

/// The neighbours of X, or of the indexed shapes among themselves.
auto neighbor_search(const NeighborIndex& index, const std::optional<Doubles>& X,
                     Index n_neighbors) {
  return [&index, n_neighbors,
          shapes = X ? std::optional(as_shapes(*X)) : std::nullopt](const Execution& execution) {
    return shapes ? index.query(*shapes, n_neighbors, execution)
                  : index.query_self(n_neighbors, execution);
  };
}

}  // namespace

void bind_neighbors(py::module_& module) {
  py::class_<NeighborIndex>(module, "NeighborIndex")
      .def(py::init([](const Doubles& X, const DistanceOptions& options, int n_threads) {
        const ShapesView shapes = as_shapes(X);
        return released(n_threads,
                        [&](auto& execution) { return NeighborIndex(shapes, options, execution); });
      }), "X"_a, "options"_a, "n_threads"_a)
      .def("query",
           [](const NeighborIndex& self, const std::optional<Doubles>& X, Index n_neighbors,
              int n_threads) {
             Neighbors found = released(n_threads, neighbor_search(self, X, n_neighbors));
             const std::vector<Index> shape{std::ssize(found.indices) / n_neighbors, n_neighbors};
             return record("distances"_a = to_array(std::move(found.distances), shape), "indices"_a = to_array(std::move(found.indices), shape));
           }, "X"_a, "n_neighbors"_a, "n_threads"_a)
      .def("vote", [](const NeighborIndex& self, const std::optional<Doubles>& X, Index n_neighbors,
                      const Indices& labels, Index n_classes, bool by_distance, int n_threads) {
        const auto search = neighbor_search(self, X, n_neighbors);
        auto shares = released(n_threads, [&](auto& execution) {
          return vote(search(execution), n_neighbors, as_span(labels), n_classes, by_distance);
        });
        const Index n = std::ssize(shares) / n_classes;
        return to_array(std::move(shares), {n, n_classes});
      }, "X"_a, "n_neighbors"_a, "labels"_a, "n_classes"_a, "by_distance"_a, "n_threads"_a);
}

}  // namespace kendall_ext::bindings
