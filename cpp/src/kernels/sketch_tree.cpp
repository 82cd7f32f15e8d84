#include "kernels/sketch_tree.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <memory>

namespace kendall_ext {
namespace {

using simd::kLeafSize;
using simd::kMaxSingleLanes;

constexpr Index kBoxWidth = 16;  ///< A tree of millions is too shallow to split on more axes.
constexpr Index kFrontier =
    2 * SketchTree::kMostLeaves;  ///< The most cells that `nearest_leaves` remembers.
constexpr float kFar = std::numeric_limits<float>::infinity();

}  // namespace

SketchTree::SketchTree(const Records& shapes, const Formula& formula, Runner& runner)
    : sketch_(shapes, formula, runner),
      n_leaves_(ceil_div(shapes.size(), kLeafSize)),
      box_width_(std::min(kBoxWidth, sketch_.width())),
      order_(shapes.size()),
      splits_(n_leaves_),
      storage_(n_leaves_ * kLeafSize * sketch_.width() / 2),
      points_(new (storage_.data()) float[2 * storage_.size()]),
      boxes_(n_boxes() * box_width_ * 2, kFar) {
  const Index n = shapes.size();
  const Index width = sketch_.width();
  std::vector<float> sketches;
  reserve_large(sketches, n * width + kBoxWidth);
  sketches.resize(n * width + kBoxWidth);  // `split` reads kBoxWidth coordinates of each.
  runner.parallel_for(ceil_div(n, kTileRows), kTileRows * sketch_.flops(), [&](Index strip, int) {
    const Index first = strip * kTileRows;
    const Index count = std::min(kTileRows, n - first);
    std::array<const double*, kTileRows> rows{};
    for (Index r = 0; r < count; ++r) rows[r] = shapes[first + r];
    sketch_(std::span(rows).first(count), &sketches[first * width]);
  });

  std::vector<Keyed> items(n);
  for (Index i = 0; i < n; ++i) items[i].second = i;
  std::vector<std::pair<Index, Index>> level{{0, n_leaves_}};
  while (!level.empty()) {
    const double flops = 500.0 * static_cast<double>(n) / static_cast<double>(level.size());
    runner.parallel_for(std::ssize(level), flops, [&](Index node, int) {
      split(sketches, items, level[node].first, level[node].second);
    });
    std::vector<std::pair<Index, Index>> next;
    for (const auto& [begin, end] : level) {
      if (end - begin == 1) continue;
      next.emplace_back(begin, (begin + end) / 2);
      next.emplace_back((begin + end) / 2, end);
    }
    level = std::move(next);
  }
}

void SketchTree::split(const std::vector<float>& sketches, std::vector<Keyed>& items, Index begin,
                       Index end) {
  const std::span some(items.begin() + begin * kLeafSize,
                       items.begin() + std::min(end * kLeafSize, std::ssize(items)));
  if (end - begin == 1) {
    for (Index i = 0; i < std::ssize(some); ++i) order_[begin * kLeafSize + i] = some[i].second;
    return fill_leaf(sketches, begin);
  }
  // The axis of the largest variance, on a leaf's worth of the points.
  const auto point = [&](const Keyed& item) { return &sketches[item.second * sketch_.width()]; };
  std::array<float, kBoxWidth> sums{};
  std::array<float, kBoxWidth> squares{};
  for (Index i = 0; i < kLeafSize; ++i) {
    const float* x = point(some[i * std::ssize(some) / kLeafSize]);
    for (Index d = 0; d < kBoxWidth; ++d) {
      const float difference = x[d] - point(some[0])[d];
      sums[d] += difference;
      squares[d] += difference * difference;
    }
  }
  for (Index d = 0; d < kBoxWidth; ++d) squares[d] -= sums[d] * sums[d] / kLeafSize;
  const Index axis =
      std::max_element(squares.begin(), squares.begin() + box_width_) - squares.begin();

  const Index middle = (begin + end) / 2;
  for (Keyed& item : some) item.first = point(item)[axis];
  const auto median = some.begin() + (middle - begin) * kLeafSize;
  std::ranges::nth_element(some, median, {}, &Keyed::first);
  splits_[middle] = {axis, median->first};
}

void SketchTree::fill_leaf(const std::vector<float>& sketches, Index leaf) {
  const Index width = sketch_.width();
  const Index count = std::min(kLeafSize, std::ssize(order_) - leaf * kLeafSize);
  float* out = &points_[leaf * width * kLeafSize];
  std::fill_n(out, width * kLeafSize, kFar);
  std::array<float, kBoxWidth> lowest;
  std::array<float, kBoxWidth> highest;
  lowest.fill(kFar);
  highest.fill(-kFar);
  for (Index place = 0; place < count; ++place) {
    const float* x = &sketches[shape_at(leaf, place) * width];
    for (Index d = 0; d < width; ++d) out[d * kLeafSize + place] = x[d];
    for (Index d = 0; d < kBoxWidth; ++d) {
      lowest[d] = std::min(lowest[d], x[d]);
      highest[d] = std::max(highest[d], x[d]);
    }
  }
  const Index lane = leaf % kMaxSingleLanes;
  float* ends = &boxes_[(leaf - lane) * box_width_ * 2 + lane];
  for (Index d = 0; d < box_width_; ++d) {
    ends[2 * d * kMaxSingleLanes] = lowest[d];
    ends[(2 * d + 1) * kMaxSingleLanes] = highest[d];
  }
}

void SketchTree::nearest_leaves(const float* point, std::span<Index> leaves) const {
  struct Cell {
    float squared_distance;
    Index begin;
    Index end;
  };
  std::array<Cell, kFrontier> frontier;
  frontier[0] = {0, 0, n_leaves_};
  auto last = frontier.begin() + 1;
  for (Index& leaf : leaves) {
    const auto nearest =
        std::ranges::min_element(frontier.begin(), last, {}, &Cell::squared_distance);
    Cell cell = *nearest;
    *nearest = *--last;
    while (cell.end - cell.begin > 1) {
      const Index middle = (cell.begin + cell.end) / 2;
      const float offset = point[splits_[middle].axis] - splits_[middle].value;
      const bool left = offset < 0;
      if (last != frontier.end()) {
        *last++ = {cell.squared_distance + offset * offset, left ? middle : cell.begin,
                   left ? cell.end : middle};
      }
      cell.begin = left ? cell.begin : middle;
      cell.end = left ? middle : cell.end;
    }
    leaf = cell.begin;
  }
}

void SketchTree::closeness(std::span<double> out, Runner& runner) const {
  // Each level of the tree is one more chance for a split to part two near-copies.
  const Index n_visits = std::min({n_leaves_, std::max<Index>(3, depth() - 3), kMostLeaves});
  const Index width = sketch_.width();
  const auto flops = static_cast<double>(n_visits * kLeafSize * kLeafSize * width);
  runner.parallel_for(n_leaves_, flops, [&](Index home, int) {
    std::vector<float> point(width);
    std::vector<Index> leaves(n_visits);
    for (Index place = 0; place < std::min(kLeafSize, std::ssize(out) - home * kLeafSize);
         ++place) {
      for (Index d = 0; d < width; ++d) point[d] = points_[(home * width + d) * kLeafSize + place];
      nearest_leaves(point.data(), leaves);
      // The nearest of each of 16 classes of places. Fewer near-copies leave a class without one.
      std::array<float, kMaxSingleLanes> least;
      least.fill(kFar);
      for (const Index leaf : leaves) {
        std::array<float, kLeafSize> squared;
        squared.fill(kFar);
        scan(point.data(), leaf, kFar, squared.data());
        if (leaf == home) squared[place] = kFar;
        for (Index first = 0; first < kLeafSize; first += kMaxSingleLanes) {
          for (Index i = 0; i < kMaxSingleLanes; ++i)
            least[i] = std::min(least[i], squared[first + i]);
        }
      }
      const float farthest = std::ranges::max(least);
      out[shape_at(home, place)] = farthest > 0 ? std::sqrt(std::ranges::min(least) / farthest) : 0;
    }
  });
}

}  // namespace kendall_ext
