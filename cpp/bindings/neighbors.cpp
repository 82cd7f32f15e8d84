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

py::object as_record(Neighbors found, Index n_neighbors) {
  const std::vector<Index> shape{std::ssize(found.indices) / n_neighbors, n_neighbors};
  return record("distances"_a = to_array(std::move(found.distances), shape),
                "indices"_a = to_array(std::move(found.indices), shape));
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
            return as_record(released(n_threads, neighbor_search(self, X, n_neighbors)),
                             n_neighbors);
          },
          "X"_a, "n_neighbors"_a, "n_threads"_a)
      .def(
          "query_members",
          [](const IndexedShapes& self, const Indices& members, Index n_neighbors,
             std::optional<Index> most_shapes, int n_threads) {
            const auto search = [&, rows = as_span(members)](const Execution& execution) {
              return self.index.query_members(rows, n_neighbors, most_shapes, execution);
            };
            return as_record(released(n_threads, search), n_neighbors);
          },
          "members"_a, "n_neighbors"_a, "most_shapes"_a, "n_threads"_a)
      .def(
          "closeness",
          [](const IndexedShapes& self, int n_threads) {
            auto ratios = released(
                n_threads, [&](auto& execution) { return self.index.closeness(execution); });
            const Index n = std::ssize(ratios);
            return to_array(std::move(ratios), {n});
          },
          "n_threads"_a)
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
