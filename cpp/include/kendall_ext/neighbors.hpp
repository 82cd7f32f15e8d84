#pragma once
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "kendall_ext/kernels.hpp"

namespace kendall_ext {

/// Row-major (n, n_neighbors), nearest first. Equally distant shapes come in index order.
struct Neighbors {
  std::vector<Index> indices;
  std::vector<double> distances;
};

/// Exact nearest-neighbour search that never holds the distance matrix.
/// A const object may be shared between threads.
class NeighborIndex {
 public:
  explicit NeighborIndex(ShapesView shapes, const DistanceOptions& options = {},
                         const Execution& execution = {});

  /// The indexed shapes that are nearest to each of `shapes`.
  [[nodiscard]] Neighbors query(ShapesView shapes, Index n_neighbors,
                                const Execution& execution = {}) const;

  /// The same, into tables of the caller's.
  void query(ShapesView shapes, Index n_neighbors, std::span<Index> indices,
             std::span<double> distances, const Execution& execution = {}) const;

  /// As query, for shapes that may have NaN for missing landmarks. Each is compared with the
  /// indexed shapes on the landmarks that it has, as by an index of those alone.
  /// @param indexed the shapes that this index was built from.
  /// @throws SpecimenError for a shape with fewer than m + 1 landmarks, or than 3.
  [[nodiscard]] Neighbors query_visible(ShapesView indexed, ShapesView shapes, Index n_neighbors,
                                        const Execution& execution = {}) const;

  /// The same, into tables of the caller's.
  void query_visible(ShapesView indexed, ShapesView shapes, Index n_neighbors,
                     std::span<Index> indices, std::span<double> distances,
                     const Execution& execution = {}) const;

  /// The nearest other indexed shapes of each indexed shape.
  [[nodiscard]] Neighbors query_self(Index n_neighbors, const Execution& execution = {}) const;

  /// As query_self, for some of the indexed shapes.
  /// @param most_shapes if set, each looks only at about this many, in the nearest parts of the
  /// tree. That bounds the time. It may miss neighbours, but hardly one that is unusually near.
  [[nodiscard]] Neighbors query_members(std::span<const Index> members, Index n_neighbors,
                                        std::optional<Index> most_shapes = {},
                                        const Execution& execution = {}) const;

  /// A quick screen for near-copies. For each indexed shape, roughly the distance to its nearest
  /// neighbour over that to the fiftieth, or 0 if the index is too small to have a tree.
  [[nodiscard]] std::vector<double> closeness(const Execution& execution = {}) const;

 private:
  struct Impl;
  std::shared_ptr<const Impl> impl_;
};

/// The share of each class among each shape's neighbours, row-major (n, n_classes). The predicted
/// class is the first with the largest share.
/// @param labels the class, from 0 to n_classes − 1, of each indexed shape.
/// @param by_distance weights votes by 1/distance; neighbours at distance 0 take all the weight.
[[nodiscard]] std::vector<double> vote(const Neighbors& neighbors, Index n_neighbors,
                                       std::span<const Index> labels, Index n_classes,
                                       bool by_distance = false);

/// The same for the neighbours of one shape, into its row of shares.
void vote(std::span<const Index> indices, std::span<const double> distances,
          std::span<const Index> labels, bool by_distance, std::span<double> shares);

}  // namespace kendall_ext
