#pragma once
#include "simd/vec.hpp"

// Linear algebra on one small matrix per lane. No lane's result depends on another's: a lane that
// has converged is left exactly as it is while the others go on.

namespace kendall_ext::simd::KENDALL_EXT_ISA {

inline constexpr int kMaxSweeps = 40;  ///< Jacobi methods need about 6; this only bounds them.

KENDALL_EXT_INLINE Vec dot(const Vec* a, const Vec* b, Index count) {
  Vec total = a[0] * b[0];
  _Pragma("GCC unroll 9") for (Index i = 1; i < count; ++i) total = fma(a[i], b[i], total);
  return total;
}

/// a·b − c·d
KENDALL_EXT_INLINE Vec det2(Vec a, Vec b, Vec c, Vec d) { return fma(a, b, -(c * d)); }

/// The determinant of an m×m matrix; beyond m = 3 by LU with partial pivoting.
template <Index M>
KENDALL_EXT_INLINE Vec determinant(const Vec* a, Index m) {
  if constexpr (M == 1) return a[0];
  if constexpr (M == 2) return det2(a[0], a[3], a[1], a[2]);
  if constexpr (M == 3) {
    return fma(a[0], det2(a[4], a[8], a[5], a[7]),
               fma(a[1], det2(a[5], a[6], a[3], a[8]), a[2] * det2(a[3], a[7], a[4], a[6])));
  }
  Vec lu[kRoom<M> * kRoom<M>];
  for (Index i = 0; i < m * m; ++i) lu[i] = a[i];
  Vec product = splat(1);
  for (Index j = 0; j < m; ++j) {
    Vec* pivot_row = lu + j * m;
    for (Vec* row = pivot_row + m; row < lu + m * m; row += m) {
      const Mask swap = abs(row[j]) > abs(pivot_row[j]);
      product = times_sign(product, Vec(swap));
      for (Index c = j; c < m; ++c) {
        const Vec old = row[c];
        row[c] = select(swap, pivot_row[c], old);
        pivot_row[c] = select(swap, old, pivot_row[c]);
      }
    }
    product *= pivot_row[j];
    const Vec inverse = keep(abs(pivot_row[j]) > 1e-300, -1.0 / pivot_row[j]);
    for (Vec* row = pivot_row + m; row < lu + m * m; row += m) {
      const Vec factor = row[j] * inverse;
      for (Index c = j + 1; c < m; ++c) row[c] = fma(factor, pivot_row[c], row[c]);
    }
  }
  return product;
}

/// A plane rotation: (p, q) becomes (c·p − s·q, s·p + c·q).
struct Turn {
  Vec c;
  Vec s;

  KENDALL_EXT_INLINE void apply(Vec* p, Vec* q, Index count) const {
    for (Index i = 0; i < count; ++i) {
      const Vec old = p[i];
      p[i] = det2(c, old, s, q[i]);
      q[i] = fma(s, old, c * q[i]);
    }
  }
};

/// The turn whose tangent is y/x, at most a quarter turn. It is none outside `active`.
KENDALL_EXT_INLINE Turn turn_towards(Vec x, Vec y, Mask active) {
  const Vec squared = fma(x, x, y * y);
  const Mask turning = active & (squared > 1e-280);
  const Vec inverse = 1.0 / sqrt(squared);
  return {select(turning, abs(x) * inverse, splat(1)), keep(turning, times_sign(y, x) * inverse)};
}

/// Jacobi's turn, which makes the symmetric matrix [[a, b], [b, d]] diagonal.
KENDALL_EXT_INLINE Turn jacobi_turn(Vec a, Vec b, Vec d, Mask active) {
  const Vec gap = d - a;
  const Vec twice = b + b;
  return turn_towards(gap + times_sign(sqrt(fma(gap, gap, twice * twice)), gap), twice, active);
}

/// Rotates two configurations, each stored as m columns `stride` apart, until zᵀw is diagonal
/// (two-sided Jacobi), then flips columns of w so that it is as close to z as it can be.
/// Entries of zᵀw are recomputed from the columns at every step, so the thin directions of nearly
/// collinear or flat shapes keep their relative accuracy.
/// @param depth rows that hold coordinates. Rows from there to `stride` are only carried along.
template <Index M>
inline void superimpose(Vec* z, Vec* w, Index any_m, Index depth, Index stride,
                        bool allow_reflection) {
  const Index m = dimension<M>(any_m);
  bool turned = m > 1;
  for (int sweep = 0; turned && sweep < kMaxSweeps; ++sweep) {
    turned = false;
    Vec z_norm[kRoom<M>];
    Vec w_norm[kRoom<M>];
    for (Index p = 0; p < m; ++p) {
      z_norm[p] = 1e-30 * dot(z + p * stride, z + p * stride, depth);  // (Rounding noise)².
      w_norm[p] = dot(w + p * stride, w + p * stride, depth);
    }
    for (Index p = 0; p < m; ++p) {
      for (Index q = p + 1; q < m; ++q) {
        Vec* zp = z + p * stride;
        Vec* zq = z + q * stride;
        Vec* wp = w + p * stride;
        Vec* wq = w + q * stride;
        const Vec b = dot(zp, wq, depth);
        const Vec c = dot(zq, wp, depth);
        const Mask active = (b * b > fma(z_norm[p], w_norm[q], splat(1e-68))) |
                            (c * c > fma(z_norm[q], w_norm[p], splat(1e-68)));
        if (!any(active)) continue;
        turned = true;
        const Vec a = dot(zp, wp, depth);
        const Vec d = dot(zq, wq, depth);
        const Turn first = turn_towards(a + d, c - b, active);  // Makes the block symmetric.
        const Turn second = jacobi_turn(det2(first.c, a, first.s, b), fma(first.s, a, first.c * b),
                                        fma(first.s, c, first.c * d), active);
        second.apply(zp, zq, stride);
        Turn{det2(first.c, second.c, first.s, second.s), fma(first.s, second.c, first.c * second.s)}
            .apply(wp, wq, stride);
      }
    }
  }

  // An odd number of flips is a reflection. Undoing the one with the least gain costs least.
  Vec diagonal[kRoom<M>];
  Vec parity = splat(1);
  Vec least = splat(kInfinity);
  for (Index p = 0; p < m; ++p) {
    diagonal[p] = dot(z + p * stride, w + p * stride, depth) + 0.0;  // Never −0.
    if (!allow_reflection) parity = times_sign(parity, diagonal[p]);
    least = min(least, abs(diagonal[p]));
  }
  for (Index p = m - 1; p >= 0; --p) {
    const Mask undo = (parity < 0.0) & (abs(diagonal[p]) == least);
    parity = select(undo, splat(1), parity);
    const Vec sign = times_sign(diagonal[p], Vec(undo));
    for (Index i = 0; i < stride; ++i) w[p * stride + i] = times_sign(w[p * stride + i], sign);
  }
}

/// A dot product in four chains, for lengths at which one would wait on itself.
KENDALL_EXT_INLINE Vec long_dot(const Vec* a, const Vec* b, Index count) {
  Vec sums[4] = {};
  Index i = 0;
  for (; i + 4 <= count; i += 4) {
    KENDALL_EXT_UNROLL
    for (Index s = 0; s < 4; ++s) sums[s] = fma(a[i + s], b[i + s], sums[s]);
  }
  for (; i < count; ++i) sums[0] = fma(a[i], b[i], sums[0]);
  return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

/// Updates the upper triangle t (n columns of n) so that tᵀt grows by rowsᵀrows, by Householder
/// reflections. `rows` is n columns of `count`, `stride` apart, and is destroyed.
/// @param gains if not null, receives what each squared diagonal entry gained.
inline void absorb_rows(Vec* t, Index n, Vec* rows, Index count, Index stride, Vec* gains) {
  for (Index j = 0; j < n; ++j) {
    const Vec* v = rows + j * stride;
    const Vec gain = long_dot(v, v, count);
    if (gains) gains[j] = gain;
    const Vec norm = sqrt(fma(t[j * n + j], t[j * n + j], gain));
    const Vec head = t[j * n + j] + norm;
    const Vec scale = keep(norm > 1e-140, -1.0 / (norm * head));
    t[j * n + j] = norm;
    for (Index c = j + 1; c < n; ++c) {
      Vec* column = rows + c * stride;
      const Vec factor = scale * fma(head, t[c * n + j], long_dot(v, column, count));
      t[c * n + j] = -fma(factor, head, t[c * n + j]);
      _Pragma("GCC unroll 4") for (Index i = 0; i < count; ++i) column[i] =
          fma(factor, v[i], column[i]);
    }
  }
}

}  // namespace kendall_ext::simd::KENDALL_EXT_ISA
