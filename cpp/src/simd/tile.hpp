#pragma once
#include "simd/careful.hpp"
#include "simd/cosines.hpp"
#include "simd/cross_products.hpp"

// The tile engine. For a batch of rows and panels it forms the cross products M = ZᵀW, with the
// lanes across pairs, and turns them into the measure while they are still in the first-level
// cache.

namespace kendall_ext::simd::KENDALL_EXT_ISA {

inline void pack(const double* const* records, Index count, Index size, double* panels) {
  for (Index first = 0; first < count; first += kLanes) {
    const double* lanes[kLanes];
    for (Index lane = 0; lane < kLanes; ++lane) lanes[lane] = records[min(first + lane, count - 1)];
    for (Index i = 0; i < size; ++i) store(panels + first * size + i * kLanes, gather(lanes, i));
  }
}

/// Some rows against some panels. Vector p·n_rows + r holds row r against panel p.
template <Index M>
struct Batch {
  const Formula& formula;
  Index depth;
  Index any_m;
  const double* const* rows;
  Index n_rows;
  const double* panels;
  Index n_panels;

  [[nodiscard]] Index m() const { return dimension<M>(any_m); }
  [[nodiscard]] Index count() const { return n_rows * n_panels; }
  [[nodiscard]] const double* panel(Index p) const {
    return panels + p * (depth * m() + kRecordExtras) * kLanes;
  }

  [[nodiscard]] Vec careful(Index p, Index r, Mask wanted) const {
    return careful_pairs<M>(LaneMatrices(rows[r], 0, kLanes),
                            LaneMatrices(panel(p), 1, kLanes, kLanes), depth, m(), formula, wanted);
  }

  /// The orientation term of D², without cancellation.
  [[nodiscard]] Vec careful_orientation(Index p, Index r) const {
    const Equivalence& equivalence = formula.equivalence;
    Vec sum{};
    for (Index i = equivalence.up < 0 ? 0 : equivalence.up; i < depth * m();
         i += equivalence.up < 0 ? 1 : m()) {
      const Vec difference = load(panel(p) + i * kLanes) - rows[r][i];
      sum = fma(difference, difference, sum);
    }
    return equivalence.orientation_weight * sum;
  }

  /// ⟨ρ,ρ′⟩ where orientation counts. The inner products of like columns are the diagonal of M.
  void oriented_products(const Vec* cross, Vec* values, bool minors) const {
    const Index up = formula.equivalence.up;
    const Vec weight = splat(formula.equivalence.orientation_weight);
    for (Index i = 0; i < count(); ++i, cross += m() * m()) {
      Vec trace = cross[(up < 0 ? 0 : up) * (m() + 1)];
      for (Index c = 1; up < 0 && c < m(); ++c) trace += cross[c * (m() + 1)];
      values[i] = fma(weight, trace, inner_product<M>(cross, m(), minors));
    }
  }

  /// Turns ⟨ρ,ρ′⟩ into D².
  void squared_distances(Vec* values) const {
    const Index extras = depth * m();
    const Vec threshold = splat(formula.careful_below);
    const double size_weight = formula.equivalence.size_weight;
    for (Index p = 0; p < n_panels; ++p) {
      const Vec norm = load(panel(p) + extras * kLanes);
      const Vec log_size = load(panel(p) + (extras + 1) * kLanes);
      for (Index r = 0; r < n_rows; ++r) {
        Vec& value = values[p * n_rows + r];
        Vec shape = max(fma(splat(-2), value, norm + rows[r][extras]), Vec{});
        Vec size{};
        if (size_weight != 0) {
          const Vec difference = log_size - rows[r][extras + 1];
          size = size_weight * (difference * difference);
        }
        const Mask close = shape + size < threshold;
        if (__builtin_expect(any(close), 0)) {
          Vec exact = careful(p, r, close);
          if (formula.equivalence.orientation_weight != 0) exact += careful_orientation(p, r);
          shape = select(close, exact, shape);
        }
        value = shape + size;
      }
    }
  }

  void procrustes_distances(Vec* cross, Vec* values) const {
    Vec magnifier[kBatch];
    cosines<M>(cross, count(), m(), formula.equivalence.allow_reflection, values, magnifier);
    // An error e in cos d is one of e/sin d in d. Redo what could be off by more than 3e-12.
    Mask doubtful[kBatch];
    for (Index i = 0; i < count(); ++i) {
      const Vec minus = max(fma(splat(-2), values[i], splat(2)), Vec{});
      const Vec plus = max(fma(splat(2), values[i], splat(2)), Vec{});
      doubtful[i] = ~(minus * plus > 2e-7 * (magnifier[i] * magnifier[i]));
      values[i] = from_chords(minus, plus, formula.measure);
    }
    for (Index i = 0; i < count(); ++i) {
      if (!any(doubtful[i])) continue;
      values[i] = select(doubtful[i], careful(i / n_rows, i % n_rows, doubtful[i]), values[i]);
    }
  }

  void compute(Vec* cross, Vec* values) const {
    const bool oriented = formula.equivalence.orientation_weight != 0;
    const bool keep_cross = oriented || needs_rotation(formula.measure);
    const bool minors =
        !formula.equivalence.allow_reflection && depth >= m();  // Fewer rows have none.
    for (Index p = 0; p < n_panels; ++p) {
      multiply<M>(rows, n_rows, panel(p), depth, m(), cross + p * n_rows * m() * m(),
                  keep_cross ? nullptr : values + p * n_rows, minors, !oriented);
    }
    if (needs_rotation(formula.measure)) return procrustes_distances(cross, values);
    if (oriented) oriented_products(cross, values, minors);
    if (formula.measure != Measure::polynomial) squared_distances(values);
    finish(values, count(), formula);
  }
};

template <Index M>
void tile_of(const Tile& tile, const Formula& formula) {
  constexpr Index kRoomForCross = M ? kBatch * M * M : 4 * kMaxDim * kMaxDim;
  Vec cross[kRoomForCross];
  Vec values[kBatch];
  const Index capacity = min(kBatch, kRoomForCross / (tile.m * tile.m));
  const Index record_size = tile.depth * tile.m + kRecordExtras;
  for (Index row = 0; row < tile.n_rows; row += capacity) {
    const Index n_rows = min(capacity, tile.n_rows - row);
    const Index width = capacity / n_rows * kLanes;
    for (Index column = 0; column < tile.n_columns; column += width) {
      const Index n_panels = (min(width, tile.n_columns - column) + kLanes - 1) / kLanes;
      const double* panels = tile.panels + column * record_size;
      Batch<M>{formula, tile.depth, tile.m, tile.rows + row, n_rows, panels, n_panels}.compute(
          cross, values);
      for (Index p = 0; p < n_panels; ++p) {
        const Index at = column + p * kLanes;
        const Index left = tile.n_columns - at;
        double* const* out = tile.out + row;
        for (Index r = 0; r < n_rows; ++r) {
          store(out[r] + at, values[p * n_rows + r], left);
          // A store that misses the cache holds up all later ones, those of the next M included.
          if (left > 16) __builtin_prefetch(out[r] + at + 16, 1);
        }
      }
    }
  }
}

inline void tile(const Tile& tile, const Formula& formula) {
  with_dim(tile.m, [&]<Index M>(Dim<M>) { tile_of<M>(tile, formula); });
}

}  // namespace kendall_ext::simd::KENDALL_EXT_ISA
