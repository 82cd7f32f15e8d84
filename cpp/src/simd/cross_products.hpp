#pragma once
#include "simd/small_matrix.hpp"

// The cross products M = ZᵀW of rows and a panel, with the lanes across pairs.

namespace kendall_ext::simd::KENDALL_EXT_ISA {

/// Cauchy–Binet: ⟨ρ,ρ′⟩ = ½‖M‖² + det M.
template <Index M>
KENDALL_EXT_INLINE Vec inner_product(const Vec* a, Index m, bool minors) {
  Vec squares = dot(a, a, m);  // Row by row, which makes short independent chains.
  _Pragma("GCC unroll 2") for (Index j = m; j < m * m; j += m) squares += dot(a + j, a + j, m);
  return fma(splat(0.5), squares, minors ? determinant<M>(a, m) : Vec{});
}

/// The landmarks that one pass covers: few enough for this part of the panel to stay cached.
struct Slice {
  const double* panel;
  Index at;     ///< Where it starts in each row's record.
  Index depth;  ///< Its landmarks.
  bool minors;
  bool triangular;  ///< Whether it starts with the two rows of a turned record.
};

/// The inner loop: an A×B block of M for each of G rows, held in registers over the slice.
/// @param cross the block's place in M. Slices after the first add to it.
/// @param values if not null, the blocks are whole and only their inner products are kept.
template <Index G, Index A, Index B, bool Triangular = false>
KENDALL_EXT_INLINE void multiply_block(const double* const* rows, const Slice& slice, Index a,
                                       Index b, Index m, Vec* cross, Vec* values) {
  Vec sums[G * A * B];
  const double* z[G];
  const double* panel = slice.panel + b * kLanes;
  const auto slot = [&](Index s) -> Vec& { return cross[(s / B / A * m + s / B % A) * m + s % B]; };
  KENDALL_EXT_UNROLL
  for (Index g = 0; g < G; ++g) z[g] = rows[g] + slice.at + a;
  KENDALL_EXT_UNROLL
  for (Index s = 0; s < G * A * B; ++s) sums[s] = Vec{};
  Index i = 0;
  if constexpr (Triangular) {
    // Skipping the zeros of the first two landmarks saves 13 of their 18 products.
    if (slice.triangular) {
      const Vec w[] = {load(panel), load(panel + 3 * kLanes), load(panel + 4 * kLanes)};
      KENDALL_EXT_UNROLL
      for (Index g = 0; g < G; ++g) {
        sums[9 * g] = fma(splat(z[g][3]), w[1], z[g][0] * w[0]);
        sums[9 * g + 1] = z[g][3] * w[2];
        sums[9 * g + 3] = z[g][4] * w[1];
        sums[9 * g + 4] = z[g][4] * w[2];
      }
      i = 6;
    }
  }
  for (; i < slice.depth * m; i += m) {
    Vec w[B];
    KENDALL_EXT_UNROLL
    for (Index c = 0; c < B; ++c) w[c] = load(panel + (i + c) * kLanes);
    KENDALL_EXT_UNROLL
    for (Index t = 0; t < G * A; ++t) {
      const Vec coordinate = splat(z[t / A][i + t % A]);
      KENDALL_EXT_UNROLL
      for (Index c = 0; c < B; ++c) sums[t * B + c] = fma(coordinate, w[c], sums[t * B + c]);
    }
  }
  if (slice.at > 0) {
    KENDALL_EXT_UNROLL
    for (Index s = 0; s < G * A * B; ++s) sums[s] += slot(s);
  }
  if constexpr (A == B) {
    if (values) {
      KENDALL_EXT_UNROLL
      for (Index g = 0; g < G; ++g) values[g] = inner_product<A>(sums + g * A * A, A, slice.minors);
      return;
    }
  }
  KENDALL_EXT_UNROLL
  for (Index s = 0; s < G * A * B; ++s) slot(s) = sums[s];
}

/// Cuts 0…m into the fewest pieces of at most `Most`, evenly, and calls f(Dim<size>, first).
template <Index Most, class F>
KENDALL_EXT_INLINE void for_pieces(Index m, const F& f) {
  for (Index first = 0, pieces = (m + Most - 1) / Most; pieces > 0; --pieces) {
    const Index size = (m - first) / pieces;
    if (size == Most) f(Dim<Most>{}, first);
    if (size == Most - 1) f(Dim<Most - 1>{}, first);
    if constexpr (Most > 3) {
      if (size == Most - 2) f(Dim<Most - 2>{}, first);
    }
    first += size;
  }
}

/// Any m from 4 on: cuts M into blocks that fill the registers.
inline void multiply_any(const double* const* row, const Slice& slice, Index m, Vec* cross) {
  for_pieces<kRegisters == 32 ? 5 : 4>(m, [&]<Index A>(Dim<A>, Index a) {
    for_pieces<kRegisters == 32 ? 5 : 3>(m, [&]<Index B>(Dim<B>, Index b) {
      multiply_block<1, A, B>(row, slice, a, b, m, cross + a * m + b, nullptr);
    });
  });
}

/// Some rows against one panel.
/// @param cross room for m² vectors for each row, which receives M unless there are `values`.
/// @param values null, or room for each row's ⟨ρ,ρ′⟩.
/// @param turned whether records in 3-D were turned to a triangular form.
template <Index M>
inline void multiply(const double* const* rows, Index n_rows, const double* panel, Index depth,
                     Index any_m, Vec* cross, Vec* values, bool minors, bool turned) {
  const Index m = dimension<M>(any_m);
  // The rows whose sums fill about half the registers, which hides the latency of each.
  constexpr Index kGroup = M == 1 ? 8 : M == 2 ? kRegisters / 8 : M == 3 ? kRegisters / 16 : 1;
  const Index most = 1536 / (m * kLanes);
  for (Index first = 0; first < depth; first += most) {
    const Slice slice{panel + first * m * kLanes, first * m, min(most, depth - first), minors,
                      turned && first == 0 && depth >= 2};
    Vec* const finished = first + most >= depth ? values : nullptr;
    // Each row fetches its share of what follows this slice in memory, which is needed next.
    const Index length = slice.depth * m * kLanes;
    const Index share = n_rows < 8 ? 0 : (length / n_rows / 8 + 1) * 8;
    const auto take = [&]<Index G>(Dim<G>, Index r) __attribute__((always_inline)) {
      for (Index i = r * share; i < (r + G) * share; i += 8) {
        __builtin_prefetch(slice.panel + length + i, 0, 2);
      }
      if constexpr (M == 0) {
        multiply_any(rows + r, slice, m, cross + r * m * m);
      } else {
        multiply_block<G, M, M, M == 3>(rows + r, slice, 0, 0, M, cross + r * M * M,
                                        finished ? finished + r : nullptr);
      }
    };
    Index r = 0;
    if constexpr (kGroup > 1) {
      for (; r + kGroup <= n_rows; r += kGroup) take(Dim<kGroup>{}, r);
    }
    for (; r < n_rows; ++r) take(Dim<1>{}, r);
  }
  for (Index r = 0; M == 0 && values && r < n_rows; ++r) {
    values[r] = inner_product<0>(cross + r * m * m, m, minors);
  }
}

}  // namespace kendall_ext::simd::KENDALL_EXT_ISA
