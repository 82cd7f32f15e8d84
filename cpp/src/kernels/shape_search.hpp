#pragma once
#include <limits>
#include <optional>
#include <span>
#include <utility>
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

  /// A distance and a shape's index. Of equally distant shapes, the first is nearer.
  using Match = std::pair<double, Index>;

  /// One thread's memory for searches, which then allocate nothing.
  class Workspace {
   public:
    /// @param n_neighbors from 1 to the number of shapes to choose from.
    /// @param n_rows the most queries in one call, at most kTileRows.
    Workspace(const ShapeSearch& search, Index n_neighbors, Index n_rows = kTileRows);

    /// The neighbours of a query of the last call, nearest first.
    [[nodiscard]] std::span<const Match> found(Index row) const {
      return std::span(matches_).subspan(row * n_neighbors_, n_neighbors_);
    }

   private:
    friend class ShapeSearch;
    Index n_neighbors_;
    Index n_seeds_ = 0;   ///< The leaves that give a first radius.
    Index capacity_ = 0;  ///< Of each query's list of candidates.
    std::vector<Match> matches_;
    Buffer values_;
    Buffer scratch_;
    Buffer panels_;
    std::vector<float> points_;
    std::vector<float> leaf_bounds_;
    std::vector<float> bounds_;
    std::vector<Index> candidates_;
  };

  /// What a search may leave out.
  struct Scope {
    std::span<const Index> skipped = {};  ///< For each query, a shape that it must not find.
    Index most_shapes = kUnlimited;  ///< Only about this many, in the nearest leaves, are searched.
  };

  /// @param n_queries how many will follow. A few do not pay for a tree.
  ShapeSearch(ShapesView shapes, const Formula& formula, Index n_queries, Runner& runner);

  [[nodiscard]] const Formula& formula() const { return formula_; }
  [[nodiscard]] const Records& records() const { return records_; }
  [[nodiscard]] const Panels& panels() const { return panels_; }
  [[nodiscard]] const std::optional<SketchTree>& tree() const { return tree_; }

  /// Finds the neighbours of some records, and leaves them in the workspace.
  /// @param runner if not null, it is given checkpoints.
  void find(std::span<const double* const> rows, Workspace& workspace, const Scope& scope,
            Runner* runner) const;

 private:
  class Query;

  void search_tree(std::span<Query> queries, Workspace& workspace, Index most_shapes,
                   Runner* runner) const;
  void search_all(std::span<Query> queries, Workspace& workspace, Runner* runner) const;

  Formula formula_;
  Records records_;
  Panels panels_;
  std::optional<SketchTree> tree_;
};

}  // namespace kendall_ext
