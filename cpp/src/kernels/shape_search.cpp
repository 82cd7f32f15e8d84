#include "kernels/shape_search.hpp"

#include <algorithm>
#include <array>
#include <bit>

namespace kendall_ext {
namespace {

using simd::kLeafSize;
using simd::kMaxLanes;

constexpr float kFar = std::numeric_limits<float>::infinity();

// A tree costs as much to build as a few hundred searches through all pairs.
constexpr Index kFewestShapes = 768;
constexpr Index kFewestQueries = 256;

/// Measuring one candidate costs as much as this many pairs in a row, whose data lie ready.
constexpr Index kCandidateCost = 8;
constexpr Index kPatience = 32;     ///< The candidates for each neighbour that are always allowed.
constexpr Index kPending = 128;     ///< Candidates wait until so many can be taken nearest first.
constexpr Index kMeasured = 32;     ///< The most candidates in one tile.
constexpr Index kLongestList = 64;  ///< More neighbours are kept in a heap, not a sorted list.
constexpr Index kLeavesPerCheck = 256;

}  // namespace

/// The state of one query: its best matches so far, and the candidates that await measuring.
class ShapeSearch::Query {
 public:
  Query() = default;
  Query(const ShapeSearch& search, Workspace& workspace, Index row, const double* record,
        Index skipped)
      : search_(&search),
        workspace_(&workspace),
        record_(record),
        skipped_(skipped),
        best_(std::span(workspace.matches_)
                  .subspan(row * workspace.n_neighbors_, workspace.n_neighbors_)),
        bounds_(workspace.bounds_.data() + row * workspace.capacity_),
        candidates_(workspace.candidates_.data() + row * workspace.capacity_) {
    restart();
  }

  [[nodiscard]] const double* record() const { return record_; }
  [[nodiscard]] float limit() const { return limit_; }
  [[nodiscard]] bool answered() const { return answered_; }
  [[nodiscard]] double radius() const { return best_[0].first; }

  void restart() { std::ranges::fill(best_, Match{std::numeric_limits<double>::infinity(), 0}); }

  /// Keeps the shape if it is among the best. They are held with the worst first.
  void offer(double distance, Index shape) {
    const Match match{distance, shape};
    if (!(match < best_[0]) || shape == skipped_) return;
    if (std::ssize(best_) > kLongestList) {
      std::ranges::pop_heap(best_);
      best_.back() = match;
      std::ranges::push_heap(best_);
      return;
    }
    std::size_t at = 1;
    for (; at < best_.size() && distance < best_[at].first; ++at) best_[at - 1] = best_[at];
    for (; at < best_.size() && match < best_[at]; ++at) best_[at - 1] = best_[at];
    best_[at - 1] = match;
  }

  void finish() {
    if (std::ssize(best_) > kLongestList) {
      std::ranges::sort_heap(best_);
    } else {
      std::ranges::reverse(best_);
    }
  }

  /// Adds the shapes of a leaf that its sketch cannot rule out to the candidates.
  void scan(const float* point, Index leaf) {
    std::array<float, kLeafSize> squared;
    const SketchTree& tree = *search_->tree_;
    for (auto bits = tree.scan(point, leaf, limit_, squared.data()); bits != 0; bits &= bits - 1) {
      const int place = std::countr_zero(bits);
      bounds_[n_candidates_] = squared[place];
      candidates_[n_candidates_] = tree.shape_at(leaf, place);
      n_candidates_ += candidates_[n_candidates_] != skipped_ ? 1 : 0;
    }
  }

  [[nodiscard]] bool is_crowded() const { return n_candidates_ >= kPending; }

  /// Measures the candidates, nearest first, until the radius rules out the rest.
  void settle() {
    for (Index wanted = round_up(std::ssize(best_), kMaxLanes); n_candidates_ > 0; wanted *= 2) {
      float cutoff = kFar;
      if (n_candidates_ > wanted) {
        std::fill_n(bounds_ + n_candidates_, simd::kMaxFloatLanes, kFar);
        cutoff = simd::search_routines().cutoff(bounds_, n_candidates_, wanted);
      }
      if (n_measured_ == 0) first_cutoff_ = cutoff;
      std::array<Index, kMeasured> shapes;
      Index count = 0;
      for (Index i = 0; i < n_candidates_; ++i) {
        shapes[count] = candidates_[i];
        count += bounds_[i] <= cutoff ? 1 : 0;
        if (count == kMeasured) measure(shapes.data(), std::exchange(count, 0));
      }
      if (count > 0) measure(shapes.data(), count);
      limit_ = std::min(limit_, search_->tree_->sketch().limit(radius()));
      Index kept = 0;
      for (Index i = 0; i < n_candidates_; ++i) {
        const float bound = bounds_[i];
        bounds_[kept] = bound;
        candidates_[kept] = candidates_[i];
        kept += static_cast<Index>(bound > cutoff) & static_cast<Index>(bound < limit_);
      }
      n_candidates_ = kept;
    }
  }

  /// Whether going through all pairs up to this leaf would have been faster.
  [[nodiscard]] bool is_losing(Index leaf) const {
    return n_measured_ >
           kPatience * (std::ssize(best_) + kMaxLanes) + leaf * kLeafSize / kCandidateCost;
  }

  void give_up() {
    limit_ = 0;
    answered_ = false;
  }

  /// From now on, only shapes whose sketch is as near as those of the first few are candidates.
  void narrow() { limit_ = std::min(limit_, first_cutoff_); }

 private:
  void measure(const Index* shapes, Index count) {
    const Records& records = search_->records_;
    std::array<const double*, kMeasured> columns;
    for (Index i = 0; i < count; ++i) columns[i] = records[shapes[i]];
    double* panels = workspace_->panels_.data();
    double* distances = workspace_->values_.data();
    const simd::Routines& simd = simd::routines();
    simd.pack(columns.data(), count, records.record_size(), panels);
    simd.tile({records.depth(), records.m(), &record_, 1, panels, count, &distances},
              search_->formula_);
    for (Index i = 0; i < count; ++i) offer(distances[i], shapes[i]);
    n_measured_ += count;
  }

  const ShapeSearch* search_ = nullptr;
  Workspace* workspace_ = nullptr;
  const double* record_ = nullptr;
  Index skipped_ = -1;
  std::span<Match> best_;
  float* bounds_ = nullptr;  ///< The squared distance between sketches, for each candidate.
  Index* candidates_ = nullptr;
  Index n_candidates_ = 0;
  Index n_measured_ = 0;
  float limit_ = kFar;  ///< A shape whose bound is not below it is too far.
  float first_cutoff_ = kFar;
  bool answered_ = true;
};

ShapeSearch::Workspace::Workspace(const ShapeSearch& search, Index n_neighbors, Index n_rows)
    : n_neighbors_(n_neighbors),
      matches_(n_rows * n_neighbors),
      values_(n_rows * std::min(kBlockColumns, search.records_.size())) {
  if (!search.tree_) return;
  const SketchTree& tree = *search.tree_;
  // Eight shapes for each neighbour give a radius near the final one.
  const Index n_seeds = 1 + 8 * n_neighbors / kLeafSize;
  if (n_seeds > std::min(SketchTree::kMostLeaves, tree.n_leaves() / 2)) return;
  n_seeds_ = n_seeds;
  capacity_ = n_seeds * kLeafSize + kPending + simd::kMaxFloatLanes;
  scratch_ = Buffer(tree.sketch().scratch_size(n_rows));
  panels_ = Buffer(kMeasured * search.records_.record_size());
  points_.resize(n_rows * tree.sketch().width());
  leaf_bounds_.resize(n_rows * tree.n_boxes());
  bounds_.resize(n_rows * capacity_);
  candidates_.resize(n_rows * capacity_);
}

ShapeSearch::ShapeSearch(ShapesView shapes, const Formula& formula, Index n_queries, Runner& runner)
    : formula_(formula),
      records_(shapes, "X", formula.equivalence, runner),
      panels_(records_, runner) {
  if (shapes.n >= kFewestShapes && n_queries >= kFewestQueries) {
    tree_.emplace(records_, formula, runner);
  }
}

void ShapeSearch::find(std::span<const double* const> rows, Workspace& workspace,
                       const Scope& scope, Runner* runner) const {
  std::array<Query, kTileRows> room;
  const std::span queries = std::span(room).first(rows.size());
  for (Index r = 0; r < std::ssize(rows); ++r) {
    queries[r] = Query(*this, workspace, r, rows[r], scope.skipped.empty() ? -1 : scope.skipped[r]);
  }
  std::span open = queries;
  if (workspace.n_seeds_ > 0) {
    tree_->sketch()(rows, workspace.scratch_, workspace.points_.data());
    search_tree(queries, workspace, scope.most_shapes, runner);
    open = std::ranges::partition(queries, &Query::answered);
  }
  if (!open.empty()) search_all(open, workspace, runner);
  for (Query& query : queries) query.finish();
}

void ShapeSearch::search_tree(std::span<Query> queries, Workspace& workspace, Index most_shapes,
                              Runner* runner) const {
  const SketchTree& tree = *tree_;
  const Index count = std::ssize(queries);
  const Index most_leaves = most_shapes / kLeafSize + 2;  // One of them may be nearly empty.
  const bool limited = most_leaves < tree.n_leaves();
  const auto point = [&](Index r) { return &workspace.points_[r * tree.sketch().width()]; };
  const auto leaf_bounds = [&](Index r) {
    return std::span(workspace.leaf_bounds_).subspan(r * tree.n_boxes(), tree.n_boxes());
  };
  for (Index r = 0; r < count; ++r) {
    const std::span bounds = leaf_bounds(r);
    tree.bound_leaves(point(r), bounds.data());
    if (limited) {
      const float cutoff =
          simd::search_routines().cutoff(bounds.data(), tree.n_boxes(), most_leaves);
      for (float& bound : bounds) bound = bound > cutoff ? kFar : bound;
    }
    std::array<Index, SketchTree::kMostLeaves> room;
    const std::span seeds = std::span(room).first(workspace.n_seeds_);
    tree.nearest_leaves(point(r), seeds);
    for (const Index leaf : seeds) {
      queries[r].scan(point(r), leaf);
      bounds[leaf] = kFar;
    }
    queries[r].settle();
  }
  // The queries pass through a few leaves together, while those are in the cache.
  constexpr Index kGroup = simd::kMaxFloatLanes;
  for (Index first = 0; first < tree.n_boxes(); first += kGroup) {
    if (runner != nullptr && first > 0 && first % kLeavesPerCheck == 0) runner->checkpoint();
    std::array<std::uint32_t, kGroup> visitors{};
    for (Index r = 0; r < count; ++r) {
      const float* bounds = &leaf_bounds(r)[first];
      const float limit = queries[r].limit();
      for (Index i = 0; i < kGroup; ++i) visitors[i] |= bounds[i] < limit ? 1U << r : 0U;
    }
    for (Index leaf = first; leaf < first + kGroup; ++leaf) {
      for (std::uint32_t bits = visitors[leaf - first]; bits != 0; bits &= bits - 1) {
        const int r = std::countr_zero(bits);
        Query& query = queries[r];
        query.scan(point(r), leaf);
        if (!query.is_crowded()) continue;
        query.settle();
        if (query.is_losing(limited ? 0 : leaf)) limited ? query.narrow() : query.give_up();
      }
    }
  }
  for (Query& query : queries) query.settle();
}

void ShapeSearch::search_all(std::span<Query> queries, Workspace& workspace, Runner* runner) const {
  const Index n = records_.size();
  std::array<const double*, kTileRows> rows{};
  std::array<double*, kTileRows> out{};
  for (Index r = 0; r < std::ssize(queries); ++r) {
    queries[r].restart();
    rows[r] = queries[r].record();
    out[r] = workspace.values_.data() + r * std::min(kBlockColumns, n);
  }
  for (Index begin = 0; begin < n; begin += kBlockColumns) {
    if (runner != nullptr && begin > 0 && queries.size() > 1) runner->checkpoint();
    const Index width = std::min(kBlockColumns, n - begin);
    panels_.tile(formula_, std::span(rows).first(queries.size()), begin, begin + width, out.data());
    for (Index r = 0; r < std::ssize(queries); ++r) {
      double radius = queries[r].radius();
      for (Index c = 0; c < width; ++c) {
        if (out[r][c] >= radius) continue;
        queries[r].offer(out[r][c], begin + c);
        radius = queries[r].radius();
      }
    }
  }
}

}  // namespace kendall_ext
