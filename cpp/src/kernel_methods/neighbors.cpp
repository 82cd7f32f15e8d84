#include "kendall_ext/neighbors.hpp"

#include <algorithm>
#include <array>
#include <numeric>

#include "kernel_methods/gaps.hpp"
#include "kernels/formula.hpp"
#include "kernels/shape_search.hpp"
#include "support/checks.hpp"
#include "support/gather.hpp"

namespace kendall_ext {
namespace {

void check_count(Index n_neighbors, Index available) {
  if (n_neighbors < 1 || n_neighbors > available) {
    fail("n_neighbors must be from 1 to the number of shapes to choose from (n_samples = ",
         available, "), got ", n_neighbors, ".");
  }
}

Neighbors allocate(Index n, Index n_neighbors, Index available) {
  check_count(n_neighbors, available);
  require_memory(32.0 * static_cast<double>(n) * static_cast<double>(n_neighbors),
                 "The table of neighbours");
  return {std::vector<Index>(n * n_neighbors), std::vector<double>(n * n_neighbors)};
}

}  // namespace

struct NeighborIndex::Impl {
  DistanceOptions options;
  ShapeSearch search;
};

NeighborIndex::NeighborIndex(ShapesView shapes, const DistanceOptions& options,
                             const Execution& execution) {
  Runner runner(execution);
  impl_ = std::make_shared<const Impl>(Impl{options, {shapes, distance_formula(options), runner}});
}

Neighbors NeighborIndex::query(ShapesView shapes, Index n_neighbors,
                               const Execution& execution) const {
  check_view(shapes, "X");
  Neighbors result = allocate(shapes.n, n_neighbors, impl_->search.records().size());
  query(shapes, n_neighbors, result.indices, result.distances, execution);
  return result;
}

void NeighborIndex::query(ShapesView shapes, Index n_neighbors, std::span<Index> indices,
                          std::span<double> distances, const Execution& execution) const {
  const ShapeSearch& search = impl_->search;
  check_view(shapes, "X");
  check_count(n_neighbors, search.records().size());
  check_size(indices.size(), shapes.n * n_neighbors, "indices");
  check_size(distances.size(), shapes.n * n_neighbors, "distances");
  Runner runner(execution);
  for_each_strip(shapes, search.panels(), search.formula().equivalence, runner,
                 [&](const Records& records, Index first) {
                   std::array<const double*, kTileRows> rows{};
                   for (Index r = 0; r < records.size(); ++r) rows[r] = records[r];
                   search.find(std::span(rows).first(records.size()), n_neighbors, {},
                               &indices[first * n_neighbors], &distances[first * n_neighbors],
                               runner);
                 });
}

Neighbors NeighborIndex::query_visible(ShapesView indexed, ShapesView shapes, Index n_neighbors,
                                       const Execution& execution) const {
  check_view(shapes, "X");
  Neighbors result = allocate(shapes.n, n_neighbors, impl_->search.records().size());
  query_visible(indexed, shapes, n_neighbors, result.indices, result.distances, execution);
  return result;
}

void NeighborIndex::query_visible(ShapesView indexed, ShapesView shapes, Index n_neighbors,
                                  std::span<Index> indices, std::span<double> distances,
                                  const Execution& execution) const {
  const SplitByGaps gaps = find_gaps(shapes);
  if (gaps.incomplete.empty()) return query(shapes, n_neighbors, indices, distances, execution);
  const Panels& panels = impl_->search.panels();
  check_layout(indexed, "indexed", panels.k(), panels.m(), "the index");
  check_layout(shapes, "X", panels.k(), panels.m(), "the index");
  check_size(indexed.n, panels.size(), "indexed");
  check_count(n_neighbors, panels.size());
  check_size(indices.size(), shapes.n * n_neighbors, "indices");
  check_size(distances.size(), shapes.n * n_neighbors, "distances");
  const auto keep = [&](const auto& found, std::span<const Index> specimens) {
    for (Index at = 0; at < std::ssize(found.indices); ++at) {
      const Index i = specimens[at / n_neighbors];
      if (found.indices[at] < 0) {
        fail_specimen("X", i, "has only landmarks that coincide in nearly all training shapes.");
      }
      indices[i * n_neighbors + at % n_neighbors] = found.indices[at];
      distances[i * n_neighbors + at % n_neighbors] = found.distances[at];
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
}

Neighbors NeighborIndex::query_self(Index n_neighbors, const Execution& execution) const {
  std::vector<Index> all(impl_->search.records().size());
  std::iota(all.begin(), all.end(), 0);
  return query_members(all, n_neighbors, std::nullopt, execution);
}

Neighbors NeighborIndex::query_members(std::span<const Index> members, Index n_neighbors,
                                       std::optional<Index> most_shapes,
                                       const Execution& execution) const {
  const ShapeSearch& search = impl_->search;
  const Index n = search.records().size();
  for (const Index i : members) {
    if (i < 0 || i >= n) fail("members must be from 0 to ", n - 1, ", got ", i, ".");
  }
  const Index most = most_shapes.value_or(ShapeSearch::kUnlimited);
  check_non_negative(static_cast<double>(most), "most_shapes");
  Neighbors result = allocate(std::ssize(members), n_neighbors, n - 1);
  Runner runner(execution);
  const std::vector<Index> order = search.by_locality(members);
  const double flops = search.panels().flops() * static_cast<double>(n * kTileRows);
  runner.parallel_for(ceil_div(std::ssize(members), kTileRows), flops, [&](Index strip, int) {
    const Index first = strip * kTileRows;
    const Index count = std::min(kTileRows, std::ssize(members) - first);
    std::array<Index, kTileRows> own{};
    std::array<const double*, kTileRows> rows{};
    for (Index r = 0; r < count; ++r) {
      own[r] = members[order[first + r]];
      rows[r] = search.records()[own[r]];
    }
    Neighbors found = allocate(count, n_neighbors, n - 1);
    search.find(std::span(rows).first(count), n_neighbors, {own, most}, found.indices.data(),
                found.distances.data(), runner);
    for (Index r = 0; r < count; ++r) {
      const Index to = order[first + r] * n_neighbors;
      std::copy_n(&found.indices[r * n_neighbors], n_neighbors, &result.indices[to]);
      std::copy_n(&found.distances[r * n_neighbors], n_neighbors, &result.distances[to]);
    }
  });
  return result;
}

std::vector<double> NeighborIndex::closeness(const Execution& execution) const {
  std::vector<double> ratios(impl_->search.records().size());
  Runner runner(execution);
  if (const auto& tree = impl_->search.tree()) tree->closeness(ratios, runner);
  return ratios;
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
    vote(std::span(neighbors.indices).subspan(i * n_neighbors, n_neighbors),
         std::span(neighbors.distances).subspan(i * n_neighbors, n_neighbors), labels, by_distance,
         std::span(shares).subspan(i * n_classes, n_classes));
  }
  return shares;
}

void vote(std::span<const Index> indices, std::span<const double> distances,
          std::span<const Index> labels, bool by_distance, std::span<double> shares) {
  if (indices.empty()) fail("indices holds no neighbours.");
  check_size(distances.size(), std::ssize(indices), "distances");
  std::ranges::fill(shares, 0);
  const bool exact_match = distances[0] == 0;
  double total = 0;
  for (Index at = 0; at < std::ssize(indices); ++at) {
    const Index j = indices[at];
    if (j < 0 || j >= std::ssize(labels) || labels[j] < 0 || labels[j] >= std::ssize(shares)) {
      fail("labels has no class from 0 to ", std::ssize(shares) - 1, " for specimen ", j, ".");
    }
    const double d = distances[at];
    const double weight = !by_distance ? 1 : exact_match ? static_cast<double>(d == 0) : 1 / d;
    shares[labels[j]] += weight;
    total += weight;
  }
  for (double& share : shares) share /= total;
}

}  // namespace kendall_ext
