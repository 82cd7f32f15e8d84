#pragma once
#include <vector>

#include "kendall_ext/neighbors.hpp"
#include "prediction/predictor.hpp"

namespace kendall_ext {

/// As the arguments of `vote`.
struct VotingOptions {
  Index n_classes;
  Index n_neighbors;
  bool by_distance;
};

/// The vote of the nearest of some labelled shapes, which are copied.
/// @throws std::invalid_argument if the labels or options do not suit the shapes.
[[nodiscard]] Predictor voting_predictor(ShapesView shapes, std::vector<Index> labels,
                                         const DistanceOptions& distance, VotingOptions options,
                                         const Execution& execution);

}  // namespace kendall_ext
