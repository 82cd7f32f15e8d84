#include "kendall_ext/neighbors.hpp"

#include "common.hpp"

namespace kendall_ext::bindings {
namespace {

/// An index with the array that it was built from, which queries with gaps read again.
struct IndexedShapes {
  Doubles indexed;
  NeighborIndex index;
};

/// The neighbours of X, or of the indexed shapes among themselves.
auto neighbor_search(const IndexedShapes& self, const std::optional<Doubles>& X,
                     Index n_neighbors) {
  return [&index = self.index, n_neighbors, indexed = as_shapes(self.indexed),
          shapes = X ? std::optional(as_shapes(*X)) : std::nullopt](const Execution& execution) {
    return shapes ? index.query_visible(indexed, *shapes, n_neighbors, execution)
                  : index.query_self(n_neighbors, execution);
  };
}

}  // namespace

void bind_neighbors(py::module_& module) {
  py::class_<IndexedShapes>(module, "NeighborIndex")
      .def(py::init([](const Doubles& X, const DistanceOptions& options, int n_threads) {
             const ShapesView shapes = as_shapes(X);
             const auto build = [&](auto& execution) {
               return NeighborIndex(shapes, options, execution);
             };
             return IndexedShapes{X, released(n_threads, build)};
           }),
           "X"_a, "options"_a, "n_threads"_a)
      .def(
          "query",
          [](const IndexedShapes& self, const std::optional<Doubles>& X, Index n_neighbors,
             int n_threads) {
            Neighbors found = released(n_threads, neighbor_search(self, X, n_neighbors));
            const std::vector<Index> shape{std::ssize(found.indices) / n_neighbors, n_neighbors};
            return record("distances"_a = to_array(std::move(found.distances), shape),
                          "indices"_a = to_array(std::move(found.indices), shape));
          },
          "X"_a, "n_neighbors"_a, "n_threads"_a)
      .def(
          "vote",
          [](const IndexedShapes& self, const std::optional<Doubles>& X, Index n_neighbors,
             const Indices& labels, Index n_classes, bool by_distance, int n_threads) {
            const auto search = neighbor_search(self, X, n_neighbors);
            auto shares = released(n_threads, [&](auto& execution) {
              return vote(search(execution), n_neighbors, as_span(labels), n_classes, by_distance);
            });
            const Index n = std::ssize(shares) / n_classes;
            return to_array(std::move(shares), {n, n_classes});
          },
          "X"_a, "n_neighbors"_a, "labels"_a, "n_classes"_a, "by_distance"_a, "n_threads"_a);
}

}  // namespace kendall_ext::bindings
