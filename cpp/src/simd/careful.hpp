#pragma once
#include "simd/measures.hpp"
#include "simd/small_matrix.hpp"

// Distances and rotations without cancellation, one pair per lane. The closed form subtracts
// numbers near 1 and so loses half the digits of a small distance; here every term is a square of
// a difference, and the absolute error stays near 1e-16.

namespace kendall_ext::simd::KENDALL_EXT_ISA {

/// One row-major (depth, m) matrix per lane, with consecutive numbers `step` apart.
struct LaneMatrices {
  const double* start[kLanes];
  Index step;
  bool shared;  ///< Whether all lanes have the same matrix.

  /// Matrices `spacing` apart. Lanes from `count` on repeat the last.
  LaneMatrices(const double* first, Index spacing, Index count, Index element_step = 1)
      : step(element_step), shared(spacing == 0) {
    for (Index lane = 0; lane < kLanes; ++lane) {
      start[lane] = first + min(lane, count - 1) * spacing;
    }
  }

  KENDALL_EXT_INLINE Vec operator[](Index i) const {
    if (shared) return splat(start[0][i]);
    return step == kLanes ? load(start[0] + i * kLanes) : gather(start, i * step);  // A panel?
  }
};

/// The triangular factor of [Z W] = QT, as 2m columns of 2m. Q changes no distance.
template <Index M>
inline void reduce_pair(const LaneMatrices& z, const LaneMatrices& w, Index depth, Index m,
                        Vec* t) {
  constexpr Index kChunk = M ? 64 : 16;
  Vec rows[2 * kRoom<M> * kChunk];
  for (Index i = 0; i < 4 * m * m; ++i) t[i] = Vec{};
  for (Index first = 0; first < depth; first += kChunk) {
    const Index count = min(kChunk, depth - first);
    for (Index i = 0; i < count; ++i) {
      for (Index c = 0; c < m; ++c) {
        rows[c * kChunk + i] = z[(first + i) * m + c];
        rows[(m + c) * kChunk + i] = w[(first + i) * m + c];
      }
    }
    absorb_rows(t, 2 * m, rows, count, kChunk, nullptr);
  }
}

/// ‖Δρ‖² from the factor [[A, B], [0, C]] of reduce_pair, which is destroyed. It is
/// ½‖ZZᵀ − WWᵀ‖² + (det A − det B)² + [det(BᵀB + CᵀC) − det(BᵀB)].
template <Index M>
inline Vec squared_embedding(Vec* t, Index m, bool allow_reflection) {
  const Index n = 2 * m;
  Vec* w = t + m * n;
  Vec total{};
  for (Index i = 0; i < n; ++i) {
    for (Index j = 0; j <= i; ++j) {
      Vec difference{};
      for (Index c = 0; c < m; ++c) {
        difference += det2(t[c * n + i], t[c * n + j], w[c * n + i], w[c * n + j]);
      }
      total = fma(i == j ? 0.5 * difference : difference, difference, total);
    }
  }
  if (allow_reflection) return total;

  Vec square[kRoom<M> * kRoom<M>];
  Vec det_a = splat(1);
  for (Index c = 0; c < m; ++c) {
    det_a *= t[c * n + c];
    for (Index i = 0; i < m; ++i) square[c * m + i] = w[c * n + i];
  }
  const Vec difference = det_a - determinant<M>(square, m);

  // The bracket is ∏(before + gain) − ∏before over the squared diagonal of a triangular factor
  // of B, before and after C is absorbed. Expanded, it has no negative term.
  Vec before[kRoom<M>];
  Vec gain[kRoom<M>];
  for (Index i = 0; i < m * m; ++i) square[i] = Vec{};
  absorb_rows(square, m, w, m, n, before);
  absorb_rows(square, m, w + m, m, n, gain);
  Vec product = splat(1);
  Vec bracket{};
  for (Index c = 0; c < m; ++c) {
    bracket = fma(bracket, before[c] + gain[c], product * gain[c]);
    product *= before[c];
  }
  return fma(difference, difference, total + bracket);
}

/// The Procrustes distance that the formula names, or else ‖Δρ‖². Equal preshapes give exactly 0.
/// Lanes outside `wanted` may hold anything.
template <Index M>
__attribute__((noinline)) Vec careful_pairs(const LaneMatrices& z, const LaneMatrices& w,
                                            Index depth, Index any_m, const Formula& formula,
                                            Mask wanted) {
  const Index m = dimension<M>(any_m);
  Mask equal = wanted;
  for (Index i = 0; i < depth * m && any(equal); ++i) equal &= z[i] == w[i];
  if (!any(wanted & ~equal)) return Vec{};

  Vec t[4 * kRoom<M> * kRoom<M>];
  reduce_pair<M>(z, w, depth, m, t);
  if (!needs_rotation(formula.measure)) {
    return keep(~equal, squared_embedding<M>(t, m, formula.equivalence.allow_reflection));
  }
  const Index size = 2 * m * m;
  superimpose<M>(t, t + size, m, 2 * m, 2 * m, formula.equivalence.allow_reflection);
  Vec minus{};
  Vec plus{};
  for (Index i = 0; i < size; ++i) {
    minus = fma(t[i] - t[size + i], t[i] - t[size + i], minus);
    plus = fma(t[i] + t[size + i], t[i] + t[size + i], plus);
  }
  return keep(~equal, from_chords(minus, plus, formula.measure));
}

/// Calls visit(z, w, first, count) for each vector's worth of pairs.
template <class F>
KENDALL_EXT_INLINE void for_lanes(const Pairs& pairs, const F& visit) {
  for (Index first = 0; first < pairs.count; first += kLanes) {
    const Index count = min(kLanes, pairs.count - first);
    visit(LaneMatrices(pairs.z + first * pairs.z_step, pairs.z_step, count),
          LaneMatrices(pairs.w + first * pairs.w_step, pairs.w_step, count), first, count);
  }
}

inline void pair_distances(const Pairs& pairs, const Formula& formula, double* out) {
  with_dim(pairs.m, [&]<Index M>(Dim<M>) {
    for_lanes(pairs, [&](const LaneMatrices& z, const LaneMatrices& w, Index first, Index count) {
      Vec value = careful_pairs<M>(z, w, pairs.depth, pairs.m, formula, ~Mask{});
      finish(&value, 1, formula);
      store(out + first, value, count);
    });
  });
}

/// The best rotation of w onto z, both m columns of `depth`, `spacing` apart.
/// @return the sum of the two smallest signed singular values of zᵀw, whose inverse is the
/// condition number of the rotation.
template <Index M>
inline Vec best_rotation(const Vec* z, const Vec* w, Index m, Index depth, Index spacing,
                         bool allow_reflection, Vec* rotation) {
  // An identity below each configuration records how it was turned.
  const Index stride = depth + m;
  Vec u[3 * kRoom<M> * kRoom<M>];
  Vec v[3 * kRoom<M> * kRoom<M>];
  for (Index c = 0; c < m; ++c) {
    for (Index i = 0; i < stride; ++i) {
      const Vec unit = splat(i - depth == c ? 1 : 0);
      u[c * stride + i] = i < depth ? z[c * spacing + i] : unit;
      v[c * stride + i] = i < depth ? w[c * spacing + i] : unit;
    }
  }
  superimpose<M>(u, v, m, depth, stride, allow_reflection);
  Vec least = splat(1);
  Vec second = splat(1);
  for (Index a = 0; a < m; ++a) {
    for (Index b = 0; b < m; ++b) {
      Vec entry{};
      for (Index c = 0; c < m; ++c) {
        entry = fma(v[c * stride + depth + a], u[c * stride + depth + b], entry);
      }
      rotation[a * m + b] = entry;
    }
    const Vec singular = dot(u + a * stride, v + a * stride, depth);
    second = min(second, max(least, singular));
    least = min(least, singular);
  }
  // With reflections, the sign of the thinnest direction has to be right as well.
  return allow_reflection ? least : least + second;
}

template <Index M>
inline void lane_rotations(const LaneMatrices& z, const LaneMatrices& w, Index depth, Index any_m,
                           bool allow_reflection, Vec* rotation) {
  const Index m = dimension<M>(any_m);
  constexpr Index kSquare = kRoom<M> * kRoom<M>;
  // The pair (I, ZᵀW) has the same best rotation as (Z, W).
  Vec identity[kSquare];
  Vec cross[kSquare];
  for (Index i = 0; i < m * m; ++i) {
    identity[i] = splat(i % (m + 1) == 0 ? 1 : 0);
    cross[i] = Vec{};
  }
  for (Index i = 0; i < depth; ++i) {
    Vec z_row[kRoom<M>];
    _Pragma("GCC unroll 3") for (Index a = 0; a < m; ++a) z_row[a] = z[i * m + a];
    _Pragma("GCC unroll 3") for (Index b = 0; b < m; ++b) {
      const Vec entry = w[i * m + b];
      _Pragma("GCC unroll 3") for (Index a = 0; a < m; ++a) {
        cross[b * m + a] = fma(z_row[a], entry, cross[b * m + a]);
      }
    }
  }
  // Forming ZᵀW squares the thinness of a shape; start again from the shapes where that matters.
  const Mask thin = best_rotation<M>(identity, cross, m, m, m, allow_reflection, rotation) < 1e-5;
  if (!any(thin)) return;
  Vec t[4 * kSquare];
  reduce_pair<M>(z, w, depth, m, t);
  best_rotation<M>(t, t + 2 * m * m, m, 2 * m, 2 * m, allow_reflection, cross);
  for (Index i = 0; i < m * m; ++i) rotation[i] = select(thin, cross[i], rotation[i]);
}

inline void rotations(const Pairs& pairs, bool allow_reflection, double* out) {
  with_dim(pairs.m, [&]<Index M>(Dim<M>) {
    for_lanes(pairs, [&](const LaneMatrices& z, const LaneMatrices& w, Index first, Index count) {
      Vec rotation[kRoom<M> * kRoom<M>];
      lane_rotations<M>(z, w, pairs.depth, pairs.m, allow_reflection, rotation);
      const Index size = pairs.m * pairs.m;
      for (Index lane = 0; lane < count; ++lane) {
        for (Index i = 0; i < size; ++i) out[(first + lane) * size + i] = rotation[i][lane];
      }
    });
  });
}

}  // namespace kendall_ext::simd::KENDALL_EXT_ISA
