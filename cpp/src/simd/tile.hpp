#pragma once
#include "simd/careful.hpp"
#include "simd/cosines.hpp"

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

/// The inner loop: an A×B block of M for each of G rows, held in registers over `depth` landmarks.
/// @param at where the block's first coordinate lies in each row's record.
/// @param resume whether to add to what `cross` holds.
template <Index G, Index A, Index B>
KENDALL_EXT_INLINE void multiply_block(const double* const* rows, Index at, const double* panel,
                                       Index depth, Index m, bool resume, Vec* cross) {
  Vec sums[G * A * B];
  const double* z[G];
  const auto slot = [&](Index s) -> Vec& { return cross[(s / B / A * m + s / B % A) * m + s % B]; };
  KENDALL_EXT_UNROLL
  for (Index g = 0; g < G; ++g) z[g] = rows[g] + at;
  KENDALL_EXT_UNROLL
  for (Index s = 0; s < G * A * B; ++s) sums[s] = Vec{};
  _Pragma("GCC unroll 2") for (Index i = 0; i < depth * m; i += m) {
    Vec w[B];
    KENDALL_EXT_UNROLL
    for (Index b = 0; b < B; ++b) w[b] = load(panel + (i + b) * kLanes);
    KENDALL_EXT_UNROLL
    for (Index t = 0; t < G * A; ++t) {
      const Vec coordinate = splat(z[t / A][i + t % A]);
      KENDALL_EXT_UNROLL
      for (Index b = 0; b < B; ++b) sums[t * B + b] = fma(coordinate, w[b], sums[t * B + b]);
    }
  }
  if (resume) {
    KENDALL_EXT_UNROLL
    for (Index s = 0; s < G * A * B; ++s) sums[s] += slot(s);
  }
  KENDALL_EXT_UNROLL
  for (Index s = 0; s < G * A * B; ++s) slot(s) = sums[s];
}

/// Any m from 4 on: cuts M into blocks of 4, 3 or 2 rows by 3 or 2 columns.
inline void multiply_any(const double* const* row, Index at, const double* panel, Index depth,
                         Index m, bool resume, Vec* cross) {
  const auto strip = [&]<Index A>(Dim<A>, Index a) {
    for (Index b = 0; b < m;) {
      const bool three = m - b != 4 && m - b != 2;
      const double* w = panel + b * kLanes;
      Vec* block = cross + a * m + b;
      if (three) {
        multiply_block<1, A, 3>(row, at + a, w, depth, m, resume, block);
      } else {
        multiply_block<1, A, 2>(row, at + a, w, depth, m, resume, block);
      }
      b += three ? 3 : 2;
    }
    return A;
  };
  for (Index a = 0; a < m;) {
    const Index left = m - a;
    if (left == 2) {
      a += strip(Dim<2>{}, a);
    } else {
      a += left % 4 == 0 ? strip(Dim<4>{}, a) : strip(Dim<3>{}, a);
    }
  }
}

/// The cross products of some rows with one panel, m² vectors for each row.
template <Index M>
inline void multiply(const double* const* rows, Index n_rows, const double* panel, Index depth,
                     Index m, Vec* cross) {
  // Enough rows at once for eight independent sums, and a slice of the panel that stays cached.
  constexpr Index kGroup = M == 1 ? 8 : M == 2 ? 2 : 1;
  const Index slice = 1536 / (m * kLanes);
  for (Index first = 0; first < depth; first += slice) {
    const Index count = min(slice, depth - first);
    const Index at = first * m;
    const double* w = panel + at * kLanes;
    Index r = 0;
    if constexpr (kGroup > 1) {
      for (; r + kGroup <= n_rows; r += kGroup) {
        multiply_block<kGroup, M, M>(rows + r, at, w, count, M, first > 0, cross + r * M * M);
      }
    }
    for (; r < n_rows; ++r) {
      if constexpr (M == 0) {
        multiply_any(rows + r, at, w, count, m, first > 0, cross + r * m * m);
      } else {
        multiply_block<1, M, M>(rows + r, at, w, count, M, first > 0, cross + r * M * M);
      }
    }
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

  /// Cauchy–Binet: ⟨ρ,ρ′⟩ = ½‖M‖² + det M. The minors vanish with fewer than m rows.
  void inner_products(const Vec* cross, Vec* values) const {
    const Index size = m() * m();
    const bool minors = !formula.allow_reflection && depth >= m();
    for (Index i = 0; i < count(); ++i) {
      const Vec* a = cross + i * size;
      values[i] = fma(splat(0.5), dot(a, a, size), minors ? determinant<M>(a, m()) : Vec{});
    }
  }

  /// Turns ⟨ρ,ρ′⟩ into D².
  void squared_distances(Vec* values) const {
    const Index extras = depth * m();
    const Vec threshold = splat(formula.careful_below);
    const double size_weight = formula.size_weight;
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
        if (__builtin_expect(any(close), 0)) shape = select(close, careful(p, r, close), shape);
        value = shape + size;
      }
    }
  }

  void procrustes_distances(Vec* cross, Vec* values) const {
    Vec magnifier[kBatch];
    cosines<M>(cross, count(), m(), formula.allow_reflection, values, magnifier);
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
    for (Index p = 0; p < n_panels; ++p) {
      multiply<M>(rows, n_rows, panel(p), depth, m(), cross + p * n_rows * m() * m());
    }
    if (needs_rotation(formula.measure)) return procrustes_distances(cross, values);
    inner_products(cross, values);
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
        for (Index r = 0; r < n_rows; ++r) store(out[r] + at, values[p * n_rows + r], left);
      }
    }
  }
}

inline void tile(const Tile& tile, const Formula& formula) {
  with_dim(tile.m, [&]<Index M>(Dim<M>) { tile_of<M>(tile, formula); });
}

}  // namespace kendall_ext::simd::KENDALL_EXT_ISA
