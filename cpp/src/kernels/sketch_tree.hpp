#pragma once
#include <bit>
#include <cstdint>
#include <utility>
#include <vector>

#include "kernels/sketch.hpp"
#include "simd/search_routines.hpp"

namespace kendall_ext {

/// A k-d tree of the sketches of some shapes. All leaves but the last hold simd::kLeafSize of them.
class SketchTree {
 public:
  static constexpr Index kMostLeaves = 32;

  SketchTree(const Records& shapes, const Formula& formula, Runner& runner);

  [[nodiscard]] const Sketch& sketch() const { return sketch_; }
  [[nodiscard]] Index n_leaves() const { return n_leaves_; }

  [[nodiscard]] Index depth() const {
    return static_cast<Index>(std::bit_width(static_cast<std::uint64_t>(n_leaves_)));
  }

  /// The index of the shape in a place of a leaf.
  [[nodiscard]] Index shape_at(Index leaf, Index place) const {
    return order_[leaf * simd::kLeafSize + place];
  }

  /// As simd's scan_leaf. An empty place is infinitely far.
  std::uint64_t scan(const float* point, Index leaf, float limit, float* out) const {
    return simd_.scan_leaf(point, &points_[leaf * sketch_.width() * simd::kLeafSize],
                           sketch_.width(), limit, out);
  }

  /// The number of leaves, padded for `bound_leaves`.
  [[nodiscard]] Index n_boxes() const { return round_up(n_leaves_, simd::kMaxSingleLanes); }

  /// Writes for each leaf a squared distance that none of its points is nearer than.
  void bound_leaves(const float* point, float* out) const {
    simd_.box_distances(point, boxes_.data(), box_width_, n_boxes(), out);
  }

  /// Writes the leaf whose cell holds the point, and then those of the nearest other cells (Beis
  /// and Lowe's best bin first). `leaves` is no longer than n_leaves() or kMostLeaves.
  void nearest_leaves(const float* point, std::span<Index> leaves) const;

  /// Writes for each shape its distance to the nearest sketch over that to one beyond the 15th,
  /// usually near the 50th. It looks only at the nearest few leaves, and so takes O(n log n) in
  /// all.
  void closeness(std::span<double> out, Runner& runner) const;

 private:
  /// The leaves from `begin` to `end` part at their middle, and the split is filed under that.
  struct Split {
    Index axis;
    float value;
  };
  using Keyed = std::pair<float, Index>;

  void split(const std::vector<float>& sketches, std::vector<Keyed>& items, Index begin, Index end);
  void fill_leaf(const std::vector<float>& sketches, Index leaf);

  const simd::SearchRoutines& simd_ = simd::search_routines();
  Sketch sketch_;
  Index n_leaves_;
  Index box_width_;  ///< The leading coordinates, which splits and boxes use.
  std::vector<Index> order_;
  std::vector<Split> splits_;
  Buffer storage_;
  float* points_;  ///< (n_leaves, width, kLeafSize), in storage_.
  std::vector<float> boxes_;
};

}  // namespace kendall_ext
