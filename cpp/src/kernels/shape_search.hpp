#pragma once
#include <limits>
#include <optional>
#include <span>
#include <vector>

#include "kernels/sketch_tree.hpp"

namespace kendall_ext {

/// Exact nearest neighbours among some shapes, by any of the four distances.
///
/// A tree of sketches rules most shapes out, and the tile engine measures the rest, so the result
/// has the very bits of a search through all pairs. That search remains for small sets, and for
/// queries whose sketch rules out too little.
class ShapeSearch {
 public:
  static constexpr Index kUnlimited = std::numeric_limits<Index>::max();

  /// What a search may leave out.
  struct Scope {
    std::span<const Index> skipped = {};  ///< For each query, a shape that it must not find.
    Index most_shapes = kUnlimited;  ///< Only about this many, in the nearest leaves, are searched.
  };

  ShapeSearch(ShapesView shapes, const Formula& formula, Runner& runner);

  [[nodiscard]] const Formula& formula() const { return formula_; }
  [[nodiscard]] const Records& records() const { return records_; }
  [[nodiscard]] const Panels& panels() const { return panels_; }
  [[nodiscard]] const std::optional<SketchTree>& tree() const { return tree_; }

  /// The positions in a list of its own shapes, in an order in which successive ones are alike.
  /// Searched together, those read the same parts of the tree.
  [[nodiscard]] std::vector<Index> by_locality(std::span<const Index> members) const;

  /// Writes the row-major (rows.size(), n_neighbors) neighbours of at most kTileRows records,
  /// nearest first. Of equally distant shapes, the first is nearer. It takes only scratch memory.
  /// @param n_neighbors from 1 to the number of shapes to choose from.
  void find(std::span<const double* const> rows, Index n_neighbors, const Scope& scope,
            Index* indices, double* distances, Runner& runner) const;

 private:
  Formula formula_;
  Records records_;
  Panels panels_;
  std::optional<SketchTree> tree_;
};

}  // namespace kendall_ext
