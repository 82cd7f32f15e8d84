#pragma once
#include <algorithm>
#include <limits>
#include <span>
#include <utility>

#include "kendall_ext/views.hpp"

namespace kendall_ext {

/// The best matches of one query so far. Of equally distant shapes, the first is nearer.
class NearestList {
 public:
  using Match = std::pair<double, Index>;

  NearestList() = default;

  /// @param room for as many matches as are wanted.
  /// @param skipped a shape that is never a match, or −1.
  NearestList(std::span<Match> room, Index skipped) : best_(room), skipped_(skipped) { clear(); }

  [[nodiscard]] Index size() const { return std::ssize(best_); }
  [[nodiscard]] Index skipped() const { return skipped_; }

  /// The distance of the worst match, which is infinite while there are too few.
  [[nodiscard]] double radius() const { return best_[0].first; }

  void clear() { std::ranges::fill(best_, Match{std::numeric_limits<double>::infinity(), 0}); }

  void offer(double distance, Index shape) {
    const Match match{distance, shape};
    if (!(match < best_[0]) || shape == skipped_) return;
    if (size() > kLongestSorted) {
      std::ranges::pop_heap(best_);
      best_.back() = match;
      std::ranges::push_heap(best_);
      return;
    }
    Index at = 1;
    for (; at < size() && distance < best_[at].first; ++at) best_[at - 1] = best_[at];
    for (; at < size() && match < best_[at]; ++at) best_[at - 1] = best_[at];
    best_[at - 1] = match;
  }

  /// Writes the matches, nearest first. No more may be offered.
  void finish(Index* indices, double* distances) {
    if (size() > kLongestSorted) {
      std::ranges::sort_heap(best_);
    } else {
      std::ranges::reverse(best_);
    }
    for (const auto& [distance, shape] : best_) {
      *distances++ = distance;
      *indices++ = shape;
    }
  }

 private:
  static constexpr Index kLongestSorted = 64;  ///< A heap is faster for more.

  std::span<Match> best_;  ///< With the worst first.
  Index skipped_ = -1;
};

}  // namespace kendall_ext
