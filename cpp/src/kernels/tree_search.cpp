#include "kernels/tree_search.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "support/scratch.hpp"

namespace kendall_ext {
namespace {

using simd::kLeafSize;
using simd::kMaxLanes;

constexpr float kFar = std::numeric_limits<float>::infinity();

/// Measuring one candidate costs as much as this many pairs in a row, whose data lie ready.
constexpr Index kCandidateCost = 16;
constexpr Index kPatience = 32;  ///< The candidates for each neighbour that are always allowed.
constexpr Index kPending = 128;  ///< Candidates wait until so many can be taken nearest first.
constexpr Index kMeasured = 32;  ///< The most candidates in one tile.
constexpr Index kSeedsPerNeighbor = 8;  ///< Shapes, which give a first radius near the final one.
constexpr Index kLeavesPerCheck = 256;

constexpr std::uint32_t bit(Index row) { return 1U << static_cast<unsigned>(row); }

/// What the queries of one call share.
struct Batch {
  const SketchTree& tree;
  const Records& shapes;
  const Formula& formula;
  Buffer panels = Buffer::scratch(kMeasured * shapes.record_size());
};

/// One query, with the candidates that await measuring.
class Query {
 public:
  /// @param bounds, candidates room for those of its seeds or of one leaf, and kPending more.
  Query(Batch& batch, const double* record, const float* point, NearestList& list, float* bounds,
        Index* candidates)
      : batch_(batch),
        record_(record),
        point_(point),
        list_(list),
        bounds_(bounds),
        candidates_(candidates) {}

  /// A shape or a leaf whose bound is not below this is too far.
  [[nodiscard]] float limit() const { return limit_; }

  /// Adds the shapes of a leaf that its sketch cannot rule out to the candidates.
  void scan(Index leaf) {
    std::array<float, kLeafSize> squared;
    for (auto bits = batch_.tree.scan(point_, leaf, limit_, squared.data()); bits != 0;
         bits &= bits - 1) {
      const int place = std::countr_zero(bits);
      bounds_[n_candidates_] = squared[place];
      candidates_[n_candidates_] = batch_.tree.shape_at(leaf, place);
      n_candidates_ += candidates_[n_candidates_] != list_.skipped() ? 1 : 0;
    }
  }

  [[nodiscard]] bool is_crowded() const { return n_candidates_ >= kPending; }

  /// Measures the candidates, nearest first, until the radius rules out the rest.
  void settle() {
    for (Index wanted = round_up(list_.size(), kMaxLanes); n_candidates_ > 0; wanted *= 2) {
      float cutoff = kFar;
      if (n_candidates_ > wanted) {
        std::fill_n(bounds_ + n_candidates_, simd::kMaxSingleLanes, kFar);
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
      limit_ = std::min(limit_, batch_.tree.sketch().limit(list_.radius()));
      Index kept = 0;
      for (Index i = 0; i < n_candidates_; ++i) {
        const float bound = bounds_[i];
        bounds_[kept] = bound;
        candidates_[kept] = candidates_[i];
        kept += static_cast<Index>(bound > cutoff) * static_cast<Index>(bound < limit_);
      }
      n_candidates_ = kept;
    }
  }

  /// Whether going through all pairs up to this leaf would have been faster.
  [[nodiscard]] bool is_losing(Index leaf) const {
    return n_measured_ > kPatience * (list_.size() + kMaxLanes) + leaf * kLeafSize / kCandidateCost;
  }

  void give_up() { limit_ = 0; }

  /// From now on, only shapes whose sketch is as near as those of the first few are candidates.
  void narrow() { limit_ = std::min(limit_, first_cutoff_); }

 private:
  void measure(const Index* which, Index count) {
    const Records& shapes = batch_.shapes;
    std::array<const double*, kMeasured> columns;
    for (Index i = 0; i < count; ++i) columns[i] = shapes[which[i]];
    std::array<double, kMeasured> distances;
    double* out = distances.data();
    const simd::Routines& simd = simd::routines();
    simd.pack(columns.data(), count, shapes.record_size(), batch_.panels.data());
    simd.tile({shapes.depth(), shapes.m(), &record_, 1, batch_.panels.data(), count, &out},
              batch_.formula);
    for (Index i = 0; i < count; ++i) list_.offer(distances[i], which[i]);
    n_measured_ += count;
  }

  Batch& batch_;
  const double* record_;
  const float* point_;
  NearestList& list_;
  float* bounds_;  ///< The squared distance between sketches, for each candidate.
  Index* candidates_;
  Index n_candidates_ = 0;
  Index n_measured_ = 0;
  float limit_ = kFar;
  float first_cutoff_ = kFar;
};

/// Puts all but about the nearest `count` leaves out of reach.
void keep_nearest(std::span<float> bounds, Index count) {
  const float cutoff = simd::search_routines().cutoff(bounds.data(), std::ssize(bounds), count);
  for (float& bound : bounds) bound = bound > cutoff ? kFar : bound;
}

}  // namespace

std::uint32_t search_tree(const SketchTree& tree, const Records& shapes, const Formula& formula,
                          std::span<const double* const> rows, std::span<NearestList> lists,
                          Index most_shapes, Runner& runner) {
  static_assert(kTileRows <= 32, "The queries are the bits of a word.");
  const Index count = std::ssize(rows);
  // The deeper the tree, the likelier it is that a split parts a query from its neighbours.
  const Index depth = tree.depth();
  const Index n_seeds =
      std::max<Index>(1, depth / 2 - 2) + kSeedsPerNeighbor * lists[0].size() / kLeafSize;
  if (n_seeds > std::min(SketchTree::kMostLeaves, tree.n_leaves() / 2)) return ~0U;
  const Index most_leaves = most_shapes / kLeafSize + 2;  // One of them may be nearly empty.
  const bool limited = most_leaves < tree.n_leaves();
  const Index width = tree.sketch().width();
  const Index n_boxes = tree.n_boxes();
  const Index capacity = n_seeds * kLeafSize + kPending + simd::kMaxSingleLanes;

  Batch batch{tree, shapes, formula};
  Scratch<float> points(count * width);
  Scratch<float> leaf_bounds(count * n_boxes);
  Scratch<float> bounds(count * capacity);
  Scratch<Index> candidates(count * capacity);
  Scratch<Query> queries;
  queries.reserve(count);
  tree.sketch()(rows, points.data());
  for (Index r = 0; r < count; ++r) {
    const float* point = &points[r * width];
    Query& query = queries.emplace_back(batch, rows[r], point, lists[r], &bounds[r * capacity],
                                        &candidates[r * capacity]);
    const std::span own = std::span(leaf_bounds).subspan(r * n_boxes, n_boxes);
    tree.bound_leaves(point, own.data());
    if (limited) keep_nearest(own, most_leaves);
    std::array<Index, SketchTree::kMostLeaves> room;
    const std::span seeds = std::span(room).first(n_seeds);
    tree.nearest_leaves(point, seeds);
    for (const Index leaf : seeds) {
      query.scan(leaf);
      own[leaf] = kFar;
    }
    query.settle();
  }

  // The queries pass through a few leaves together, while those are in the cache.
  constexpr Index kGroup = simd::kMaxSingleLanes;
  std::uint32_t left = 0;
  for (Index first = 0; first < n_boxes; first += kGroup) {
    if (count > 1 && first > 0 && first % kLeavesPerCheck == 0) runner.checkpoint();
    std::array<std::uint32_t, kGroup> visitors{};
    for (Index r = 0; r < count; ++r) {
      const float* own = &leaf_bounds[r * n_boxes + first];
      const float limit = queries[r].limit();
      for (Index i = 0; i < kGroup; ++i) visitors[i] |= own[i] < limit ? bit(r) : 0U;
    }
    for (Index leaf = first; leaf < first + kGroup; ++leaf) {
      for (std::uint32_t bits = visitors[leaf - first]; bits != 0; bits &= bits - 1) {
        const int r = std::countr_zero(bits);
        Query& query = queries[r];
        query.scan(leaf);
        if (!query.is_crowded()) continue;
        query.settle();
        if (limited && query.is_losing(0)) query.narrow();
        if (!limited && query.is_losing(leaf)) {
          query.give_up();
          left |= bit(r);
        }
      }
    }
  }
  for (Query& query : queries) query.settle();
  return left;
}

}  // namespace kendall_ext
