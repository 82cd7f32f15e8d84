#include "kendall_ext/neighbors.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include "kernel_methods/gaps.hpp"
#include "kernels/formula.hpp"
#include "support/checks.hpp"
#include "support/gather.hpp"

namespace kendall_ext {
namespace {

Neighbors allocate(Index n, Index n_neighbors, Index available) {
  if (n_neighbors < 1 || n_neighbors > available) {
    fail("n_neighbors must be from 1 to the number of shapes to choose from (n_samples = ",
         available, "), got ", n_neighbors, ".");
  }
  require_memory(32.0 * static_cast<double>(n) * static_cast<double>(n_neighbors),
                 "The table of neighbours");
  return {std::vector<Index>(n * n_neighbors), std::vector<double>(n * n_neighbors)};
}

}  // namespace

struct NeighborIndex::Impl {
  DistanceOptions options;
  Formula formula;
  Records records;
  Panels panels;

  Impl(ShapesView shapes, const DistanceOptions& given, Runner& runner)
      : options(given),
        formula(distance_formula(options)),
        records(shapes, "X", equivalence_of(options), runner),
        panels(records, runner) {}

  /// Finds the neighbours of `count` rows from `first` on, and writes them from row `at` on.
  void search(const Records& rows, Index first, Index count, Index n_neighbors, Index at,
              Neighbors& result, Runner& runner) const {
    using Candidate = std::pair<double, Index>;
    const bool skip_self = &rows == &records;
    // A max-heap for each row: most candidates fail one comparison with its top.
    std::vector<Candidate> heaps(count * n_neighbors, {std::numeric_limits<double>::infinity(), 0});
    stream_blocks(formula, rows, first, count, panels, runner, [&](const Block& block) {
      for (Index r = 0; r < count; ++r) {
        Candidate* heap = heaps.data() + r * n_neighbors;
        const double* distances = block.row(r);
        double worst = heap[0].first;
        for (Index c = 0; c < block.n_columns; ++c) {
          if (distances[c] >= worst || (skip_self && block.begin + c == first + r)) continue;
          std::pop_heap(heap, heap + n_neighbors);
          heap[n_neighbors - 1] = {distances[c], block.begin + c};
          std::push_heap(heap, heap + n_neighbors);
          worst = heap[0].first;
        }
      }
    });
    for (Index r = 0; r < count; ++r) {
      std::sort_heap(heaps.begin() + r * n_neighbors, heaps.begin() + (r + 1) * n_neighbors);
    }
    for (Index i = 0; i < count * n_neighbors; ++i) {
      result.distances[at * n_neighbors + i] = heaps[i].first;
      result.indices[at * n_neighbors + i] = heaps[i].second;
    }
  }
};

NeighborIndex::NeighborIndex(ShapesView shapes, const DistanceOptions& options,
                             const Execution& execution) {
  Runner runner(execution);
  impl_ = std::make_shared<const Impl>(shapes, options, runner);
}

Neighbors NeighborIndex::query(ShapesView shapes, Index n_neighbors,
                               const Execution& execution) const {
  check_view(shapes, "X");
  Neighbors result = allocate(shapes.n, n_neighbors, impl_->panels.size());
  Runner runner(execution);
  for_each_strip(shapes, impl_->panels, impl_->formula.equivalence, runner,
                 [&](const Records& rows, Index first) {
                   impl_->search(rows, 0, rows.size(), n_neighbors, first, result, runner);
                 });
  return result;
}

Neighbors NeighborIndex::query_visible(ShapesView indexed, ShapesView shapes, Index n_neighbors,
                                       const Execution& execution) const {
  const Gaps gaps = find_gaps(shapes);
  if (gaps.incomplete.empty()) return query(shapes, n_neighbors, execution);
  const Panels& panels = impl_->panels;
  check_layout(indexed, "indexed", panels.k(), panels.m(), "the index");
  check_layout(shapes, "X", panels.k(), panels.m(), "the index");
  check_size(indexed.n, panels.size(), "indexed");
  Neighbors result = allocate(shapes.n, n_neighbors, panels.size());
  const auto keep = [&](const Neighbors& found, std::span<const Index> specimens) {
    for (Index at = 0; at < std::ssize(found.indices); ++at) {
      const Index i = specimens[at / n_neighbors];
      if (found.indices[at] < 0) {
        fail_specimen("X", i, "has only landmarks that coincide in nearly all training shapes.");
      }
      result.indices[i * n_neighbors + at % n_neighbors] = found.indices[at];
      result.distances[i * n_neighbors + at % n_neighbors] = found.distances[at];
    }
  };
  if (!gaps.complete.empty()) {
    const std::vector<double> whole = gather_shapes(shapes, gaps.complete);
    const ShapesView view{whole.data(), std::ssize(gaps.complete), shapes.k, shapes.m};
    keep(query(view, n_neighbors, execution), gaps.complete);
  }
  Runner runner(execution);
  keep(nearest_on_visible(indexed, shapes, gaps.incomplete, n_neighbors, impl_->options, runner),
       gaps.incomplete);
  return result;
}

Neighbors NeighborIndex::query_self(Index n_neighbors, const Execution& execution) const {
  const Index n = impl_->panels.size();
  Neighbors result = allocate(n, n_neighbors, n - 1);
  Runner runner(execution);
  const double flops = impl_->panels.flops() * static_cast<double>(n * kTileRows);
  runner.parallel_for(ceil_div(n, kTileRows), flops, [&](Index strip, int) {
    const Index first = strip * kTileRows;
    impl_->search(impl_->records, first, std::min(kTileRows, n - first), n_neighbors, first, result,
                  runner);
  });
  return result;
}

std::vector<double> vote(const Neighbors& neighbors, Index n_neighbors,
                         std::span<const Index> labels, Index n_classes, bool by_distance) {
  const Index size = std::ssize(neighbors.indices);
  if (n_neighbors < 1 || size % n_neighbors != 0) {
    fail("n_neighbors=", n_neighbors, " is not the width of the table of neighbours.");
  }
  check_size(neighbors.distances.size(), size, "neighbors.distances");
  check_positive(static_cast<double>(n_classes), "n_classes");
  const Index n = size / n_neighbors;
  require_memory(8.0 * static_cast<double>(n) * static_cast<double>(n_classes), "The vote table");
  std::vector<double> shares(n * n_classes);
  for (Index i = 0; i < n; ++i) {
    double* row = shares.data() + i * n_classes;
    const bool exact_match = neighbors.distances[i * n_neighbors] == 0;
    double total = 0;
    for (Index at = i * n_neighbors; at < (i + 1) * n_neighbors; ++at) {
      const Index j = neighbors.indices[at];
      if (j < 0 || j >= std::ssize(labels) || labels[j] < 0 || labels[j] >= n_classes) {
        fail("labels has no class from 0 to ", n_classes - 1, " for specimen ", j, ".");
      }
      const double d = neighbors.distances[at];
      const double weight = !by_distance ? 1 : exact_match ? static_cast<double>(d == 0) : 1 / d;
      row[labels[j]] += weight;
      total += weight;
    }
    for (Index c = 0; c < n_classes; ++c) row[c] /= total;
  }
  return shares;
}

}  // namespace kendall_ext
