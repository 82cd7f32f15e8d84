#pragma once
#include <cstdint>
#include <span>
#include <vector>

#include "geometry/shape_space.hpp"
#include "screening/gaps.hpp"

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
  /// @param preshape that of the present landmarks.
  void nearest(const double* preshape, const Gaps& gaps, Index count,
               std::vector<Match>& matches) const;

 private:
  /// Some examples, with the example as the last axis so that loops over them are vectorised.
  struct Panel {
    Index first;
    Index count;
    std::vector<double> coordinates;     ///< (k, m, count)
    std::vector<double> moments;         ///< (m, m, count): ZᵀZ, on and below the diagonal.
    std::vector<std::uint8_t> measured;  ///< (k, count), or empty if all were.
  };

  ShapeSpace space_;
  std::vector<Panel> panels_;
};

}  // namespace kendall_ext
