#include "kernels/shape_search.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numeric>

#include "kernels/tree_search.hpp"
#include "support/scratch.hpp"

namespace kendall_ext {
namespace {

/// Among fewer shapes, all pairs take no longer than a query's sketch and its candidates.
constexpr Index kFewestShapes = 768;

constexpr Index kGroup = simd::kMaxSingleLanes;  ///< The columns for each bit of a sieve.
static_assert(kBlockColumns / kGroup <= 32);
/// A sieve pays once a row has seen this many shapes for each neighbour: a group then seldom has
/// one.
constexpr Index kSeenPerNeighbor = 8 * kGroup;
constexpr int kMostGroups = 12;     ///< With more left in a block, the whole of it is measured.
constexpr Index kFewestSieved = 4;  ///< Rows, which share the cost of rounding the columns.

/// The sieve's bar for a row (see simd::Sieve), low enough to allow for single precision.
float bar_for(const Formula& formula, const Records& shapes, const double* record, double radius) {
  // Each of the sums in ZᵀW loses at most one rounding for each term, and the rest a few more.
  const double margin = 2e-7 * static_cast<double>(shapes.depth() + 20);
  const double square = radius * radius;
  switch (formula.measure) {
    case simd::Measure::embedding:
      return static_cast<float>(record[shapes.depth() * shapes.m()] - square - 2 * margin);
    case simd::Measure::riemannian:
      return static_cast<float>(std::cos(std::min(radius, 2.0)) - margin);
    case simd::Measure::full_procrustes:
      return static_cast<float>(std::sqrt(std::max(1 - square, 0.0)) - margin);
    default:
      return static_cast<float>(1 - square / 2 - margin);
  }
}

/// A distance that `rank` of these are below, and few more. It spares a new list most of its moves.
double first_radius(const double* distances, Index count, Index rank) {
  constexpr float kFar = std::numeric_limits<float>::infinity();
  if (count < 4 * rank) return std::numeric_limits<double>::infinity();
  std::array<float, kBlockColumns + kGroup> rounded;
  for (Index c = 0; c < count; ++c) rounded[c] = static_cast<float>(distances[c]);
  std::fill_n(&rounded[count], kGroup, kFar);
  return std::nextafter(simd::search_routines().cutoff(rounded.data(), count, rank), kFar);
}

void offer_all(const double* distances, Index begin, Index count, NearestList& list) {
  // One of the nearest may be the shape that is skipped.
  double radius = begin == 0 ? first_radius(distances, count, list.size() + 1) : list.radius();
  for (Index c = 0; c < count; ++c) {
    if (distances[c] >= radius) continue;  // An equal one has a higher index.
    list.offer(distances[c], begin + c);
    radius = std::min(radius, list.radius());
  }
}

/// Goes through all pairs. In 2-D and 3-D, most are ruled out in single precision.
void search_all(const ShapeSearch& search, std::span<const double* const> rows,
                std::span<NearestList> lists, Runner& runner) {
  const Records& shapes = search.records();
  const Formula& formula = search.formula();
  const Index n = shapes.size();
  const Index count = std::ssize(rows);
  const Index size = shapes.depth() * shapes.m();
  const Index sieve_from = kSeenPerNeighbor * lists[0].size();
  const bool can_sieve =
      (shapes.m() == 2 || shapes.m() == 3) && count >= kFewestSieved && n > sieve_from;
  const Index stride = std::min(kBlockColumns, n);
  Buffer values = Buffer::scratch(count * stride);
  Buffer columns = Buffer::scratch(can_sieve ? size * kGroup / 2 : 0);
  Scratch<float> rounded(can_sieve ? count * size : 0);
  for (Index r = 0; can_sieve && r < count; ++r) {
    std::transform(rows[r], rows[r] + size, &rounded[r * size],
                   [](double x) { return static_cast<float>(x); });
  }

  for (Index begin = 0; begin < n; begin += kBlockColumns) {
    if (begin > 0 && count > 1) runner.checkpoint();
    const Index width = std::min(kBlockColumns, n - begin);
    std::array<std::uint32_t, kTileRows> groups;
    groups.fill(~0U);
    if (can_sieve && begin >= sieve_from && width % kGroup == 0) {
      std::array<float, kTileRows> bars{};
      for (Index r = 0; r < count; ++r)
        bars[r] = bar_for(formula, shapes, rows[r], lists[r].radius());
      simd::search_routines().sieve(
          {shapes.depth(), shapes.m(), rounded.data(), bars.data(), count,
           search.panels().from(begin), width / kGroup, formula.measure == simd::Measure::embedding,
           formula.equivalence.allow_reflection, columns.data(), groups.data()});
    }
    std::array<const double*, kTileRows> whole{};
    std::array<double*, kTileRows> out{};
    Index n_whole = 0;
    for (Index r = 0; r < count; ++r) {
      if (std::popcount(groups[r]) <= kMostGroups) continue;
      whole[n_whole] = rows[r];
      out[n_whole++] = &values[r * stride];
    }
    search.panels().tile(formula, std::span(whole).first(n_whole), begin, begin + width,
                         out.data());
    for (Index r = 0; r < count; ++r) {
      double* row = &values[r * stride];
      if (std::popcount(groups[r]) > kMostGroups) {
        offer_all(row, begin, width, lists[r]);
        continue;
      }
      for (std::uint32_t bits = groups[r]; bits != 0; bits &= bits - 1) {
        const Index first = begin + kGroup * std::countr_zero(bits);
        search.panels().tile(formula, rows.subspan(r, 1), first, first + kGroup, &row);
        offer_all(row, first, kGroup, lists[r]);
      }
    }
  }
}

}  // namespace

ShapeSearch::ShapeSearch(ShapesView shapes, const Formula& formula, Runner& runner)
    : formula_(formula),
      records_(shapes, "X", formula.equivalence, runner),
      panels_(records_, runner) {
  if (shapes.n >= kFewestShapes) {
    tree_.emplace(records_, formula, runner);
  }
}

std::vector<Index> ShapeSearch::by_locality(std::span<const Index> members) const {
  std::vector<Index> order(members.size());
  std::iota(order.begin(), order.end(), 0);
  if (!tree_) return order;
  std::vector<Index> leaves(records_.size());
  for (Index i = 0; i < records_.size(); ++i) {
    leaves[tree_->shape_at(i / simd::kLeafSize, i % simd::kLeafSize)] = i / simd::kLeafSize;
  }
  std::ranges::sort(order, {}, [&](Index position) { return leaves[members[position]]; });
  return order;
}

void ShapeSearch::find(std::span<const double* const> rows, Index n_neighbors, const Scope& scope,
                       Index* indices, double* distances, Runner& runner) const {
  const Index count = std::ssize(rows);
  Scratch<NearestList::Match> matches(count * n_neighbors);
  std::array<NearestList, kTileRows> lists;
  for (Index r = 0; r < count; ++r) {
    lists[r] = NearestList(std::span(matches).subspan(r * n_neighbors, n_neighbors),
                           scope.skipped.empty() ? -1 : scope.skipped[r]);
  }
  const std::uint32_t left =
      tree_ ? search_tree(*tree_, records_, formula_, rows, lists, scope.most_shapes, runner) : ~0U;
  std::array<const double*, kTileRows> open_rows{};
  std::array<NearestList, kTileRows> open_lists;
  Index n_open = 0;
  for (Index r = 0; r < count; ++r) {
    if ((left >> static_cast<unsigned>(r) & 1U) == 0) continue;
    lists[r].clear();
    open_rows[n_open] = rows[r];
    open_lists[n_open++] = lists[r];  // The copy shares its matches.
  }
  if (n_open > 0) search_all(*this, std::span(open_rows).first(n_open), open_lists, runner);
  for (Index r = 0; r < count; ++r) {
    lists[r].finish(indices + r * n_neighbors, distances + r * n_neighbors);
  }
}

}  // namespace kendall_ext
