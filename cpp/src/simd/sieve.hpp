#pragma once
#include "simd/search_routines.hpp"
#include "simd/singles.hpp"

// A test of pairs against a bar, from their cross products M = ZᵀW in single precision. It has
// twice the lanes of the tile, and solves no equation.

namespace kendall_ext::simd::KENDALL_EXT_ISA {

/// Whether some lane may exceed the bar.
/// @param norm ⟨ρ′,ρ′⟩ of the columns.
template <Index M>
KENDALL_EXT_INLINE bool may_exceed(const Singles* a, float bar, Singles norm, const Sieve& task) {
  const auto minor = [&](Index i, Index j, Index k, Index l) {
    return fma(a[i], a[j], -(a[k] * a[l]));
  };
  const auto product = [](const Singles* x, const Singles* y) {
    Singles total = x[0] * y[0];
    KENDALL_EXT_UNROLL
    for (Index i = 1; i < M; ++i) total = fma(x[i], y[i], total);
    return total;
  };
  const auto squares = [&](const Singles* x) {
    const Singles total = product(x, x) + product(x + M, x + M);
    return M == 2 ? total : total + product(x + M * (M - 1), x + M * (M - 1));
  };
  const Singles f = squares(a);
  Singles cofactor[M * M];
  Singles twice_det;
  if constexpr (M == 2) {
    twice_det = 2.0F * minor(0, 3, 1, 2);
  } else {
    KENDALL_EXT_UNROLL
    for (Index e = 0; e < 9; ++e) {
      const Index r1 = (e / 3 + 1) % 3 * 3;
      const Index r2 = (e / 3 + 2) % 3 * 3;
      cofactor[e] = minor(r1 + (e + 1) % 3, r2 + (e + 2) % 3, r1 + (e + 2) % 3, r2 + (e + 1) % 3);
    }
    twice_det = 2.0F * product(a, cofactor);
  }
  const Singles t = splat_single(bar);
  if (task.embedding) return below(t, (task.allow_reflection ? f : f + twice_det) - norm) != 0;
  if (bar <= 0) return true;
  if (task.allow_reflection) twice_det = max(twice_det, -twice_det);
  const Singles excess = fma(t, t, -f);
  if constexpr (M == 2) {
    return below(excess, twice_det) != 0;
  } else {
    // The cosine is the largest root of the quartic in cosines.hpp. It lies below t if the quartic
    // and its derivatives are all positive there, by more than their rounding errors.
    const Singles slope = fma(t, excess, -twice_det);
    const Singles value = fma(0.25F * excess, excess, -fma(twice_det, t, squares(cofactor)));
    return below(min(min(value, slope), excess), splat_single(2e-6F)) != 0;
  }
}

/// G rows from `first` on against one vector of columns.
template <Index M, Index G>
KENDALL_EXT_INLINE void sieve_rows(const Sieve& task, Index first, const float* columns,
                                   Singles norm, Index group) {
  const Index size = task.depth * M;
  const float* rows = task.rows + first * size;
  Singles sums[G * M * M] = {};
  for (Index i = 0; i < size; i += M) {
    Singles w[M];
    KENDALL_EXT_UNROLL
    for (Index c = 0; c < M; ++c) w[c] = load_singles(columns + (i + c) * kSingleLanes);
    KENDALL_EXT_UNROLL
    for (Index t = 0; t < G * M; ++t) {
      const Singles coordinate = splat_single(rows[t / M * size + i + t % M]);
      KENDALL_EXT_UNROLL
      for (Index c = 0; c < M; ++c) sums[t * M + c] = fma(coordinate, w[c], sums[t * M + c]);
    }
  }
  KENDALL_EXT_UNROLL
  for (Index g = 0; g < G; ++g) {
    const bool keep = may_exceed<M>(sums + g * M * M, task.bars[first + g], norm, task);
    task.kept[first + g] |= static_cast<std::uint32_t>(keep) << static_cast<unsigned>(group);
  }
}

template <Index M>
inline void sieve_of(const Sieve& task) {
  using Half = float __attribute__((vector_size(kLanes * 4)));
  constexpr Index kRows = M == 2 ? kRegisters / 8 : kRegisters / 16;  // As in cross_products.hpp.
  const Index size = task.depth * M;
  const Index panel_size = (size + kRecordExtras) * kLanes;
  const auto round = [&](const double* from, float* to) {
    for (Index half = 0; half < 2; ++half) {
      const Half rounded = __builtin_convertvector(load(from + half * panel_size), Half);
      __builtin_memcpy(to + half * kLanes, &rounded, sizeof rounded);
    }
  };
  const Index share = (2 * panel_size / task.n_rows / 8 + 1) * 8;
  float* columns = reinterpret_cast<float*>(task.scratch);
  for (Index r = 0; r < task.n_rows; ++r) task.kept[r] = 0;
  for (Index first = 0; first < task.n_groups * kMaxSingleLanes; first += kSingleLanes) {
    const double* panels = task.panels + first / kLanes * panel_size;
    for (Index i = 0; i < size; ++i) round(panels + i * kLanes, columns + i * kSingleLanes);
    float norms[kSingleLanes];
    round(panels + size * kLanes, norms);
    const Index group = first / kMaxSingleLanes;
    Index r = 0;
    for (; r + kRows <= task.n_rows; r += kRows) {
      // Each row fetches its share of the next columns.
      for (Index i = r * share; i < (r + kRows) * share; i += 8) {
        __builtin_prefetch(panels + 2 * panel_size + i, 0, 2);
      }
      sieve_rows<M, kRows>(task, r, columns, load_singles(norms), group);
    }
    for (; r < task.n_rows; ++r) sieve_rows<M, 1>(task, r, columns, load_singles(norms), group);
  }
}

inline void sieve(const Sieve& task) { task.m == 2 ? sieve_of<2>(task) : sieve_of<3>(task); }

}  // namespace kendall_ext::simd::KENDALL_EXT_ISA
