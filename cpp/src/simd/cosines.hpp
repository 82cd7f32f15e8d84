#pragma once
#include "simd/small_matrix.hpp"

// cos d = σ₁ + … + σₘ₋₁ + sign(det M)·σₘ for a batch of cross products M = ZᵀW, with the factor
// by which each magnifies the rounding errors of M. Iterations run across the batch, so that the
// long latencies of divisions and roots overlap.

namespace kendall_ext::simd::KENDALL_EXT_ISA {

inline constexpr Index kBatch = 32;  ///< The most vectors of pairs that are in flight at once.

/// m = 3: the largest root of (λ² − f)² − 4g − 8λ·det M, with f = ‖M‖² and g = ‖adj M‖², by
/// Newton's method from above. Its slope there is 8(σ₁+σ₂)(σ₁+σ₃)(σ₂+σ₃), with σ₃ signed.
inline void quartic_cosines(const Vec* cross, Index count, bool allow_reflection, Vec* cosine,
                            Vec* magnifier) {
  Vec f[kBatch];
  Vec g[kBatch];
  Vec det[kBatch];
  Mask moving[kBatch];
  for (Index i = 0; i < count; ++i) {
    const Vec* a = cross + 9 * i;
    Vec cofactor[9];
    KENDALL_EXT_UNROLL
    for (Index e = 0; e < 9; ++e) {
      const Index r1 = (e / 3 + 1) % 3 * 3;
      const Index r2 = (e / 3 + 2) % 3 * 3;
      const Index c1 = (e + 1) % 3;
      const Index c2 = (e + 2) % 3;
      cofactor[e] = det2(a[r1 + c1], a[r2 + c2], a[r1 + c2], a[r2 + c1]);
    }
    f[i] = dot(a, a, 9);
    g[i] = dot(cofactor, cofactor, 9);
    const Vec signed_det = dot(a, cofactor, 3);
    det[i] = 2.0 * (allow_reflection ? abs(signed_det) : signed_det);
    moving[i] = ~Mask{};
  }
  // The root solves λ² = f + 2√(g + 2λ·det M), and λ ≤ 1 bounds the right side from above.
  for (Index i = 0; i < count; ++i) cosine[i] = sqrt(g[i] + max(det[i], Vec{}));
  for (Index i = 0; i < count; ++i) cosine[i] = sqrt(fma(splat(2), cosine[i], f[i]));

  // The error after a step s is about s²·P″/2P′ ≤ 1.5·s²·λ²/slope, with slope = P′/4.
  bool unfinished = true;
  for (int round = 0; unfinished && round < 24; ++round) {
    Mask any_moving{};
    for (Index i = 0; i < count; ++i) {
      const Vec root = cosine[i];
      const Vec excess = fma(root, root, -f[i]);
      const Vec slope = fma(root, excess, -det[i]);
      const Vec step = fma(0.25 * excess, excess, -fma(det[i], root, g[i])) / slope;
      cosine[i] = root - keep(moving[i], step);
      moving[i] &= step * step > 4e-17 * abs(slope);
      any_moving |= moving[i];
    }
    unfinished = any(any_moving);
  }
  for (Index i = 0; i < count; ++i) {
    const Vec slope = fma(cosine[i], fma(cosine[i], cosine[i], -f[i]), -det[i]);
    // A double root, which collinear shapes have, ends in a slope near 0 or in NaN.
    const Mask sound = (slope > 0.0) & ~moving[i];
    magnifier[i] = select(sound, fma(f[i], f[i] / slope, splat(1)), splat(kInfinity));
  }
}

/// Any m: one-sided Jacobi turns the rows of M, which is destroyed, until they are orthogonal.
inline void jacobi_cosines(Vec* cross, Index count, Index m, bool allow_reflection, Vec* cosine) {
  Vec det[kBatch];
  for (Index i = 0; i < count; ++i) {
    det[i] = allow_reflection ? splat(1) : determinant<0>(cross + i * m * m, m);
  }
  bool turned = true;
  for (int sweep = 0; turned && sweep < kMaxSweeps; ++sweep) {
    turned = false;
    for (Index p = 0; p < m; ++p) {
      for (Index q = p + 1; q < m; ++q) {
        Turn turns[kBatch];
        Index which[kBatch];
        Index n_turns = 0;
        for (Index i = 0; i < count; ++i) {
          const Vec* u = cross + (i * m + p) * m;
          const Vec* v = cross + (i * m + q) * m;
          const Vec a = dot(u, u, m);
          const Vec b = dot(u, v, m);
          const Vec d = dot(v, v, m);
          // The sum of the norms is in error by the square of the remaining cosine.
          const Mask active = b * b > fma(1e-16 * a, d, splat(1e-68));
          if (!any(active)) continue;
          turns[n_turns] = jacobi_turn(a, b, d, active);
          which[n_turns++] = i;
        }
        for (Index t = 0; t < n_turns; ++t) {
          turns[t].apply(cross + (which[t] * m + p) * m, cross + (which[t] * m + q) * m, m);
        }
        turned = turned || n_turns > 0;
      }
    }
  }
  for (Index i = 0; i < count; ++i) {
    Vec total{};
    Vec least = splat(kInfinity);
    for (const Vec* row = cross + i * m * m; row < cross + (i + 1) * m * m; row += m) {
      const Vec singular = sqrt(dot(row, row, m));
      total += singular;
      least = min(least, singular);
    }
    // The sign bit survives even if the product of the pivots underflows.
    cosine[i] = total - least + times_sign(least, det[i]);
  }
}

template <Index M>
inline void cosines(Vec* cross, Index count, Index m, bool allow_reflection, Vec* cosine,
                    Vec* magnifier) {
  if constexpr (M == 3) return quartic_cosines(cross, count, allow_reflection, cosine, magnifier);
  if constexpr (M == 0) jacobi_cosines(cross, count, m, allow_reflection, cosine);
  for (Index i = 0; i < count; ++i) {
    magnifier[i] = splat(static_cast<double>(m));
    if constexpr (M == 1) cosine[i] = allow_reflection ? abs(cross[i]) : cross[i];
    if constexpr (M == 2) {
      const Vec* a = cross + 4 * i;
      const auto norm = [](Vec x, Vec y) { return fma(x, x, y * y); };
      const Vec direct = norm(a[0] + a[3], a[1] - a[2]);
      cosine[i] = sqrt(allow_reflection ? max(direct, norm(a[0] - a[3], a[1] + a[2])) : direct);
    }
  }
}

}  // namespace kendall_ext::simd::KENDALL_EXT_ISA
