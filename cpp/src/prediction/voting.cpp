#include "prediction/voting.hpp"

#include <utility>

#include "support/checks.hpp"
#include "support/scratch.hpp"

namespace kendall_ext {

Predictor voting_predictor(ShapesView shapes, std::vector<Index> labels,
                           const DistanceOptions& distance, VotingOptions options,
                           const Execution& execution) {
  const NeighborIndex index(shapes, distance, execution);
  check_labels(labels, shapes.n, options.n_classes);
  if (options.n_neighbors < 1 || options.n_neighbors > shapes.n) {
    fail("n_neighbors must be from 1 to ", shapes.n, ", got ", options.n_neighbors, ".");
  }
  auto answer = [index, options, known = std::vector<double>(shapes[0], shapes[shapes.n]),
                 labels = std::move(labels)](ShapesView queries, const Outputs& out,
                                             const Execution& run) {
    const ShapesView indexed{known.data(), std::ssize(labels), queries.k, queries.m};
    const Index count = options.n_neighbors;
    const Index classes = options.n_classes;
    require_memory(16.0 * static_cast<double>(queries.n) * static_cast<double>(count + classes),
                   "The table of neighbours");
    Scratch<Index> indices(queries.n * count);
    Scratch<double> distances(queries.n * count);
    Scratch<double> shares(queries.n * classes);
    index.query_visible(indexed, queries, count, indices, distances, run);
    for (Index i = 0; i < queries.n; ++i) {
      vote(std::span(indices).subspan(i * count, count),
           std::span(distances).subspan(i * count, count), labels, options.by_distance,
           std::span(shares).subspan(i * classes, classes));
    }
    write_probabilities(shares, classes, out);
  };
  return {.n_classes = options.n_classes,
          .n_scores = options.n_classes,
          .has_probabilities = true,
          .scores_are_probabilities = true,
          .takes_gaps = true,
          .answer = std::move(answer)};
}

}  // namespace kendall_ext
