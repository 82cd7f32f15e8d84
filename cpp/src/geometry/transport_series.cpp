#include "geometry/transport_series.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

// With s = tan t, the geodesic is the direction of the line c = Z + sU. A parallel vector obeys
// V′ = cA, with the antisymmetric A that keeps cᵀV symmetric: {S, A} = VᵀU − UᵀV, where S = cᵀc and
// {S, A} = SA + AS. Differentiating that removes V: {S, A′} = −3{P, A}, with P = UᵀZ + sUᵀU.
// So in the principal axes of Z, each Taylor coefficient of A follows from the two before it.

namespace kendall_ext {
namespace {

constexpr double kThinnest = 0.01;  // The series magnifies rounding errors by the inverse of this.
constexpr int kMostTerms = 60;      // Twice what a usual step needs.
constexpr double kNegligible = 1e-32;  // The squared size of a term, relative to the first.

/// The series of one step. All its matrices are (m, m) and in the principal axes.
struct Series {
  Index m;
  double s;
  Square constant;  ///< UᵀZ
  Square linear;    ///< UᵀU
  Square inverse;   ///< One over the sum of two principal spreads.

  /// a ← the A that solves {S, A} = factor·(a − aᵀ) at the start.
  void solve(double factor, double* a) const {
    for (Index p = 0; p < m; ++p) {
      a[p * m + p] = 0;
      for (Index q = 0; q < p; ++q) {
        a[p * m + q] = factor * (a[p * m + q] - a[q * m + p]) * inverse[p * m + q];
        a[q * m + p] = -a[p * m + q];
      }
    }
  }

  /// Writes ∫A ds and ∫sA ds, given UᵀV, and returns whether they converged.
  bool integrate(const double* start, double* plain, double* weighted) const {
    const Index size = m * m;
    std::array<Square, 3> room;
    double* last = room[0].data();
    double* term = room[1].data();
    double* next = room[2].data();
    for (double* zeros : {last, plain, weighted}) std::fill_n(zeros, size, 0.0);
    std::copy_n(start, size, term);
    solve(-1, term);
    const double negligible = kNegligible * inner(term, term, size);
    for (int order = 0, small = 0; order < kMostTerms; ++order) {
      const double n = order;
      add_scaled(s / (n + 1), term, size, plain);
      add_scaled(s * s / (n + 2), term, size, weighted);
      small = inner(term, term, size) <= negligible ? small + 1 : 0;
      if (small == 2) return true;
      times_square(term, constant.data(), m, m, next);
      rescale(s * (n + 2) / (2 * n + 3), size, last);
      add_times_square(last, linear.data(), m, m, next);
      solve(-s * (2 * n + 3) / (n + 1), next);
      last = std::exchange(term, std::exchange(next, last));
    }
    return false;
  }
};

}  // namespace

bool transport_by_series(const Horizontal& horizontal, const double* point, const double* velocity,
                         Index rows, Index m, double angle, std::vector<double>& vectors) {
  if (horizontal.thickness() < kThinnest) return false;
  const Index size = rows * m;
  const double* axes = horizontal.axes();
  std::vector<double> z(size);
  std::vector<double> u(size);
  times_square(point, axes, rows, m, z.data());
  times_square(velocity, axes, rows, m, u.data());
  Series series;
  series.m = m;
  series.s = std::tan(angle);
  cross_product(u.data(), z.data(), rows, m, series.constant.data());
  cross_product(u.data(), u.data(), rows, m, series.linear.data());
  for (Index p = 0; p < m; ++p) {
    for (Index q = 0; q < p; ++q) {
      series.inverse[p * m + q] = 1 / (horizontal.spread(p) + horizontal.spread(q));
    }
  }
  Square back;
  std::copy_n(axes, m * m, back.data());
  transpose_square(m, back.data());

  std::vector<double> moved = vectors;
  for (double* v = moved.data(); v < moved.data() + moved.size(); v += size) {
    Square start;
    Square plain;
    Square weighted;
    cross_product(u.data(), v, rows, m, start.data());
    times_square(start.data(), axes, m, m, start.data());
    if (!series.integrate(start.data(), plain.data(), weighted.data())) return false;
    times_square(plain.data(), back.data(), m, m, plain.data());
    times_square(weighted.data(), back.data(), m, m, weighted.data());
    add_times_square(z.data(), plain.data(), rows, m, v);
    add_times_square(u.data(), weighted.data(), rows, m, v);
  }
  vectors = std::move(moved);
  return true;
}

}  // namespace kendall_ext
