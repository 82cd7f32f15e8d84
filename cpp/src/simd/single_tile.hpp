#pragma once
#include "simd/singles.hpp"
#include "simd/solver_routines.hpp"

// The gaussian kernel in single precision, on the records of svm/single_kernel.hpp, which explains
// the formula. As in the tile engine, the lanes run across pairs.

namespace kendall_ext::simd::KENDALL_EXT_ISA {

using SingleBits = unsigned __attribute__((vector_size(kSingleLanes * 4)));

/// 2ˣ within 2 ulp, for x held between −100, far above the subnormals, and 0.
KENDALL_EXT_INLINE Singles power_of_two(Singles x) {
  // A Chebyshev fit of 2ʳ for |r| ≤ 1/2.
  static constexpr float kPower[] = {0.00015461445F, 0.0013400428F, 0.009618057F, 0.05550327F,
                                     0.2402265F,     0.6931472F,    1.0F};
  x = min(max(x, splat_single(-100)), Singles{});
  const Singles rounder = splat_single(0x1.8p23F);  // Leaves the nearest integer in the low bits.
  const Singles shifted = x + rounder;
  const Singles r = x - (shifted - rounder);
  Singles sum = splat_single(kPower[0]);
  KENDALL_EXT_UNROLL
  for (Index power = 1; power < 7; ++power) sum = fma(sum, r, splat_single(kPower[power]));
  return Singles(SingleBits(sum) + (SingleBits(shifted) << 23));
}

/// u·(v × w)
KENDALL_EXT_INLINE Singles triple_product(const Singles* u, const Singles* v, const Singles* w) {
  Singles sum = u[0] * fma(v[1], w[2], -(v[2] * w[1]));
  sum = fma(u[1], fma(v[2], w[0], -(v[0] * w[2])), sum);
  return fma(u[2], fma(v[0], w[1], -(v[1] * w[0])), sum);
}

/// The base-2 logarithm of the kernel, from N = EᵀE′ and what follows E in both records.
template <Index M>
KENDALL_EXT_INLINE Singles single_exponent(const Singles* small, const float* row,
                                           const float* panel, const SingleTile& tile) {
  const auto column = [panel](Index i) { return load_singles(panel + i * kSingleLanes); };
  Singles large[M * M];  // B = SᵀS′
  Singles whole[M * M];  // B + N
  Singles squares[M] = {};
  KENDALL_EXT_UNROLL
  for (Index s = 0; s < M * M; ++s) {
    const Index a = s / M;
    const Index b = s % M;
    constexpr Index kLastRow = M * (M - 1) / 2;
    large[s] = row[kLastRow + a] * column(kLastRow + b);
    KENDALL_EXT_UNROLL
    for (Index i = 0; i < M - 1; ++i) {
      const Index at = i * (i + 1) / 2;
      if (i >= a && i >= b) large[s] = fma(splat_single(row[at + a]), column(at + b), large[s]);
    }
    whole[s] = large[s] + small[s];
    squares[a] = fma(large[s] + whole[s], small[s], squares[a]);
  }
  // det(B + N) − det B, by replacing one row at a time.
  Singles square = squares[0] + squares[1];
  Singles det;
  if constexpr (M == 2) {
    det = fma(small[0], whole[3], -(small[1] * whole[2])) +
          fma(large[0], small[3], -(large[1] * small[2]));
  } else {
    square += squares[2];
    det = triple_product(small, whole + 3, whole + 6) +
          triple_product(small + 3, whole + 6, large) + triple_product(small + 6, large, large + 3);
  }
  constexpr Index kFirst = M * (M + 1) / 2;
  constexpr Index kLast = kSingleExtras<M> - 1;
  Singles sum = row[kLast] + column(kLast);
  KENDALL_EXT_UNROLL
  for (Index i = kFirst; i < kLast; ++i) sum = fma(splat_single(row[i]), column(i), sum);
  return fma(splat_single(tile.det_rate), det, fma(splat_single(tile.rate), square, sum));
}

/// The exponents of G rows against one panel.
template <Index M, Index G>
KENDALL_EXT_INLINE void single_block(const float* const* rows, const float* panel,
                                     const SingleTile& tile, Singles* exponents) {
  Singles sums[G * M * M];
  KENDALL_EXT_UNROLL
  for (Index s = 0; s < G * M * M; ++s) sums[s] = Singles{};
  const Index length = tile.depth * M;
  for (Index i = 0; i < length; i += M) {
    Singles w[M];
    KENDALL_EXT_UNROLL
    for (Index c = 0; c < M; ++c) w[c] = load_singles(panel + (i + c) * kSingleLanes);
    KENDALL_EXT_UNROLL
    for (Index t = 0; t < G * M; ++t) {
      const Singles coordinate = splat_single(rows[t / M][i + t % M]);
      KENDALL_EXT_UNROLL
      for (Index c = 0; c < M; ++c) sums[t * M + c] = fma(coordinate, w[c], sums[t * M + c]);
    }
  }
  KENDALL_EXT_UNROLL
  for (Index g = 0; g < G; ++g) {
    exponents[g] =
        single_exponent<M>(sums + g * M * M, rows[g] + length, panel + length * kSingleLanes, tile);
  }
}

template <Index M>
void single_tile_of(const SingleTile& tile) {
  constexpr Index kGroup = M == 2 ? kRegisters / 8 : kRegisters / 16;
  constexpr Index kRows = 32;
  const Index size = tile.depth * M + kSingleExtras<M>;
  Singles exponents[kRows];
  for (Index first = 0; first < tile.n_rows; first += kRows) {
    const float* const* rows = tile.rows + first;
    const Index n_rows = min(kRows, tile.n_rows - first);
    for (Index at = 0; at < tile.n_columns; at += kSingleLanes) {
      const float* panel = tile.panels + at * size;
      Index r = 0;
      for (; r + kGroup <= n_rows; r += kGroup) {
        single_block<M, kGroup>(rows + r, panel, tile, exponents + r);
      }
      for (; r < n_rows; ++r) single_block<M, 1>(rows + r, panel, tile, exponents + r);
      const Index left = tile.n_columns - at;
      for (r = 0; r < n_rows; ++r) {
        const Singles values = power_of_two(exponents[r]);
        float* out = tile.out[first + r] + at;
        if (left >= kSingleLanes) {
          store(out, values);
        } else {
          for (Index lane = 0; lane < left; ++lane) out[lane] = values[lane];
        }
        // A store that misses the cache holds up all later ones.
        if (left > 32) __builtin_prefetch(out + 32, 1);
      }
    }
  }
}

inline void single_tile(const SingleTile& tile) {
  if (tile.m == 2) return single_tile_of<2>(tile);
  single_tile_of<3>(tile);
}

}  // namespace kendall_ext::simd::KENDALL_EXT_ISA
