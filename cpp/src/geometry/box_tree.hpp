#pragma once
#include <algorithm>
#include <span>
#include <vector>

#include "geometry/point3.hpp"

namespace kendall_ext {

/// A bounding volume hierarchy, which finds the points or triangles near a point.
class BoxTree {
 public:
  struct Box {
    Point3 low = {HUGE_VAL, HUGE_VAL, HUGE_VAL};
    Point3 high = {-HUGE_VAL, -HUGE_VAL, -HUGE_VAL};

    void include(Point3 p) {
      low = {std::min(low.x, p.x), std::min(low.y, p.y), std::min(low.z, p.z)};
      high = {std::max(high.x, p.x), std::max(high.y, p.y), std::max(high.z, p.z)};
    }

    [[nodiscard]] double squared_distance(Point3 p) const {
      return squared(p - Point3{std::min(std::max(p.x, low.x), high.x),
                                std::min(std::max(p.y, low.y), high.y),
                                std::min(std::max(p.z, low.z), high.z)});
    }
  };

  BoxTree() = default;

  /// @param centres a point of each item; there is at least one.
  /// @param extend is called as extend(item, box), and makes the box hold the item.
  template <class Extend>
  BoxTree(std::span<const Point3> centres, const Extend& extend) : items_(centres.size()) {
    for (int i = 0; i < std::ssize(items_); ++i) items_[i] = i;
    std::size_t leaves = 1;
    while (leaves * kLeaf < items_.size()) leaves *= 2;
    boxes_.resize(2 * leaves);
    build(1, 0, std::ssize(items_), centres, extend);
  }

  /// Calls visit(item) on every item that may lie within the squared distance `limit` of p, the
  /// nearer boxes first. `visit` may lower the limit.
  template <class Visit>
  void search(Point3 p, const double& limit, const Visit& visit) const {
    descend(1, 0, std::ssize(items_), p, limit, visit);
  }

 private:
  static constexpr Index kLeaf = 12;  // Testing this many items costs less than another split.

  template <class Extend>
  void build(Index node, Index begin, Index end, std::span<const Point3> centres,
             const Extend& extend) {
    if (end - begin <= kLeaf) {
      for (Index i = begin; i < end; ++i) extend(items_[i], boxes_[node]);
      return;
    }
    Box spread;
    for (Index i = begin; i < end; ++i) spread.include(centres[items_[i]]);
    const Point3 sides = spread.high - spread.low;
    auto axis = sides.x > sides.y ? &Point3::x : &Point3::y;
    if (sides.z > sides.*axis) axis = &Point3::z;
    const Index middle = (begin + end) / 2;
    std::nth_element(items_.begin() + begin, items_.begin() + middle, items_.begin() + end,
                     [&](int a, int b) { return centres[a].*axis < centres[b].*axis; });
    build(2 * node, begin, middle, centres, extend);
    build(2 * node + 1, middle, end, centres, extend);
    boxes_[node] = boxes_[2 * node];
    boxes_[node].include(boxes_[2 * node + 1].low);
    boxes_[node].include(boxes_[2 * node + 1].high);
  }

  template <class Visit>
  void descend(Index node, Index begin, Index end, Point3 p, const double& limit,
               const Visit& visit) const {
    if (end - begin <= kLeaf) {
      for (Index i = begin; i < end; ++i) visit(items_[i]);
      return;
    }
    const Index middle = (begin + end) / 2;
    const double left = boxes_[2 * node].squared_distance(p);
    const double right = boxes_[2 * node + 1].squared_distance(p);
    if (left <= right && left <= limit) descend(2 * node, begin, middle, p, limit, visit);
    if (right <= limit) descend(2 * node + 1, middle, end, p, limit, visit);
    if (left > right && left <= limit) descend(2 * node, begin, middle, p, limit, visit);
  }

  std::vector<int> items_;
  std::vector<Box> boxes_;  // Node i has the children 2i and 2i + 1, and the root is 1.
};

}  // namespace kendall_ext
