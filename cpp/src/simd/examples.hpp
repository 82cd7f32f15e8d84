#pragma once
#include "simd/careful.hpp"
#include "simd/cosines.hpp"
#include "simd/cross_products.hpp"
#include "simd/search_routines.hpp"

// The imputer's examples against the landmarks that a specimen has, with the lanes across examples.

namespace kendall_ext::simd::KENDALL_EXT_ISA {

template <Index M>
inline void partial_distances_of(const PartialShape& shape, const double* panels, Index count,
                                 double* out) {
  const Index m = dimension<M>(shape.m);
  const bool minors = M != 0 && !shape.allow_reflection;
  Vec cross[kRoom<M> * kRoom<M>];
  Vec moments[kRoom<M> * kRoom<M>];
  Vec sums[kRoom<M>];
  // Sums ZᵀW and WᵀW, about the centroid of W, where load_of(j, c) gives a coordinate of W.
  const auto accumulate = [&](const auto& load_of) __attribute__((always_inline)) {
    _Pragma("GCC unroll 9") for (Index e = 0; e < m * m; ++e) cross[e] = moments[e] = Vec{};
    _Pragma("GCC unroll 3") for (Index c = 0; c < m; ++c) sums[c] = Vec{};
    for (Index j = 0; j < shape.n_present; ++j) {
      Vec w[kRoom<M>];
      _Pragma("GCC unroll 3") for (Index a = 0; a < m; ++a) w[a] = load_of(j, a);
      _Pragma("GCC unroll 3") for (Index a = 0; a < m; ++a) {
        const Vec z = splat(shape.preshape[j * m + a]);
        sums[a] += w[a];
        _Pragma("GCC unroll 3") for (Index b = 0; b < m; ++b) {
          cross[a * m + b] = fma(z, w[b], cross[a * m + b]);
          if (b <= a) moments[a * m + b] = fma(w[a], w[b], moments[a * m + b]);
        }
      }
    }
  };
  accumulate([&](Index j, Index c) { return splat(shape.preshape[j * m + c]); });
  const Vec own = inner_product<M>(cross, m, minors);
  const double share = -1 / static_cast<double>(shape.n_present);
  for (Index first = 0; first < count; first += kLanes) {
    const double* panel = panels + first * shape.k * m;
    accumulate([&](Index j, Index c) { return load(panel + (shape.order[j] * m + c) * kLanes); });
    Vec squared_size = splat(kLeastSquaredSize);
    _Pragma("GCC unroll 3") for (Index a = 0; a < m; ++a) {
      _Pragma("GCC unroll 3") for (Index b = 0; b < m; ++b) {
        if (b > a) continue;
        moments[b * m + a] = moments[a * m + b] = fma(share * sums[a], sums[b], moments[a * m + b]);
      }
      squared_size += moments[a * m + a];
    }
    const Vec inverse = 1.0 / abs(squared_size);
    const Vec root = sqrt(inverse);
    _Pragma("GCC unroll 9") for (Index e = 0; e < m * m; ++e) {
      moments[e] *= inverse;
      cross[e] *= root;
    }
    const Vec norms = own + inner_product<M>(moments, m, minors);
    store(out + first, fma(splat(-2), inner_product<M>(cross, m, minors), norms), count - first);
  }
}

inline void partial_distances(const PartialShape& shape, const double* panels, Index count,
                              double* out) {
  with_dim(shape.m, [&]<Index M>(Dim<M>) { partial_distances_of<M>(shape, panels, count, out); });
}

/// In 3-D, the orthogonal factor of a = WᵀZ from the root of the quartic, by Markley's closed form.
/// @return false if some lane is too near to collinear for it to keep thirteen digits.
__attribute__((noinline)) inline bool closed_form_rotations(const Vec* a, bool allow_reflection,
                                                            Vec* rotation) {
  Vec root;
  Vec magnifier;
  quartic_cosines(a, 1, allow_reflection, &root, &magnifier);
  Vec cofactor[9];
  Vec gram[9];
  KENDALL_EXT_UNROLL
  for (Index e = 0; e < 9; ++e) {
    const Index r1 = (e / 3 + 1) % 3 * 3;
    const Index r2 = (e / 3 + 2) % 3 * 3;
    cofactor[e] =
        det2(a[r1 + (e + 1) % 3], a[r2 + (e + 2) % 3], a[r1 + (e + 2) % 3], a[r2 + (e + 1) % 3]);
    gram[e] = dot(a + e / 3 * 3, a + e % 3 * 3, 3);
  }
  const Vec det = dot(a, cofactor, 3);
  const Vec sign = allow_reflection ? det : splat(1);
  const Vec f = gram[0] + gram[4] + gram[8];
  const Vec kappa = 0.5 * fma(root, root, -f);
  const Vec zeta = fma(kappa, root, -times_sign(det, sign));
  // Whether to reflect is as doubtful as the sign of the determinant.
  if (any(magnifier == kInfinity) || any(zeta < 0.02) || any(abs(sign) < 1e-8)) return false;
  const Vec inverse = 1.0 / zeta;
  KENDALL_EXT_UNROLL
  for (Index e = 0; e < 9; ++e) {
    const Vec* row = gram + e / 3 * 3;
    const Vec cubed = fma(row[0], a[e % 3], fma(row[1], a[3 + e % 3], row[2] * a[6 + e % 3]));
    rotation[e] = inverse * fma(kappa + f, a[e], fma(times_sign(root, sign), cofactor[e], -cubed));
  }
  return true;
}

template <Index M>
inline void fit_examples_of(const PartialShape& shape, const ExampleFits& fits, Index first) {
  const Index m = dimension<M>(shape.m);
  const Index size = shape.k * m;
  const Index known = shape.n_present * m;
  const Index count = min(kLanes, fits.count - first);
  const double* lanes[kLanes];
  for (Index lane = 0; lane < kLanes; ++lane)
    lanes[lane] = fits.examples[first + min(lane, count - 1)];
  Vec* w = reinterpret_cast<Vec*>(fits.scratch);
  Vec mean[kRoom<M>] = {};
  for (Index j = 0; j < shape.k; ++j) {
    _Pragma("GCC unroll 3") for (Index c = 0; c < m; ++c) {
      w[j * m + c] = gather(lanes, shape.order[j] * m + c);
      if (j < shape.n_present) mean[c] += w[j * m + c];
    }
  }
  for (Index c = 0; c < m; ++c) mean[c] /= static_cast<double>(shape.n_present);
  for (Index i = 0; i < size; i += m) {
    _Pragma("GCC unroll 3") for (Index c = 0; c < m; ++c) w[i + c] -= mean[c];
  }
  const Vec squared_size = long_dot(w, w, known);
  const Vec scale = 1.0 / sqrt(max(squared_size, splat(kLeastSquaredSize)));
  for (Index i = 0; i < size; ++i) w[i] *= scale;

  Vec rotation[kRoom<M> * kRoom<M>];
  bool turned = false;
  if constexpr (M == 3) {
    Vec cross[9] = {};
    for (Index i = 0; i < known; i += 3) {
      KENDALL_EXT_UNROLL
      for (Index e = 0; e < 9; ++e)
        cross[e] = fma(w[i + e / 3], splat(shape.preshape[i + e % 3]), cross[e]);
    }
    turned = closed_form_rotations(cross, shape.allow_reflection, rotation);
  }
  if (!turned) {
    lane_rotations<M>(LaneMatrices(shape.preshape, 0, kLanes),
                      LaneMatrices(fits.scratch, 1, kLanes, kLanes), shape.n_present, m,
                      shape.allow_reflection, rotation);
  }
  for (Index i = 0; i < size; i += m) {
    Vec point[kRoom<M>];
    _Pragma("GCC unroll 3") for (Index c = 0; c < m; ++c) point[c] = w[i + c];
    _Pragma("GCC unroll 3") for (Index c = 0; c < m; ++c) {
      Vec value = splat(i < known ? -shape.preshape[i + c] : 0);
      _Pragma("GCC unroll 3") for (Index p = 0; p < m; ++p) value =
          fma(point[p], rotation[p * m + c], value);
      w[i + c] = value;
    }
  }
  const Vec residuals = long_dot(w, w, known);
  store(fits.reach + first, sqrt(long_dot(w + known, w + known, size - known)), count);
  for (Index lane = 0; lane < count; ++lane) {
    fits.squared_residuals[first + lane] =
        squared_size[lane] > kLeastSquaredSize ? residuals[lane] : kInfinity;
    double* row = fits.rows + (first + lane) * fits.row_step;
    for (Index i = 0; i < size; ++i) row[i] = fits.scratch[i * kLanes + lane];
  }
}

inline void fit_examples(const PartialShape& shape, const ExampleFits& fits) {
  with_dim(shape.m, [&]<Index M>(Dim<M>) {
    for (Index first = 0; first < fits.count; first += kLanes)
      fit_examples_of<M>(shape, fits, first);
  });
}

}  // namespace kendall_ext::simd::KENDALL_EXT_ISA
