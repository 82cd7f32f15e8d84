#pragma once
#include <cstdint>
#include <span>
#include <vector>

#include "geometry/shape_space.hpp"
#include "simd/search_routines.hpp"
#include "support/scratch.hpp"

namespace kendall_ext {

/// Finds the examples that are nearest to a specimen on the landmarks that it has.
///
/// NeighborIndex would have to be built anew for each pattern of gaps. Here the examples are laid
/// out once, and their position and size on the present landmarks follow from sums.
class ExampleSearch {
 public:
  struct Match {
    double score;  ///< The squared embedding distance, over `trust`.
    double trust;  ///< The squared share of the missing landmarks that were measured in it.
    Index example;
  };

  /// @param measured row-major (n, k), or empty if all were.
  ExampleSearch(const Preshapes& examples, std::span<const std::uint8_t> measured);

  /// The best `count` matches in the order of the examples, or fewer: an example in which none of
  /// the missing landmarks was measured has nothing to say about them.
  [[nodiscard]] Scratch<Match> nearest(const simd::PartialShape& shape, Index count) const;

 private:
  Index n_;
  Buffer panels_;                       ///< The examples, interleaved across SIMD lanes.
  std::vector<std::uint8_t> measured_;  ///< (k, n), or empty if all were.
};

}  // namespace kendall_ext
