#pragma once
#include <array>
#include <cmath>
#include <type_traits>

#include "kendall_ext/views.hpp"
#include "simd/routines.hpp"

// Arithmetic on vectors, and on row-major matrices of m columns.

namespace kendall_ext {

/// Room for a row-major (m, m) matrix.
using Square = std::array<double, kMaxDim * kMaxDim>;

template <Index Room>
using AtMost = std::integral_constant<Index, Room>;

/// Calls f(AtMost<Room>, m). For small m both are that constant, so loops over the columns unroll.
template <class F>
void with_columns(Index m, const F& f) {
  const auto constant = [&](auto columns) { f(columns, columns); };
  if (m == 3) return constant(AtMost<3>{});
  if (m == 2) return constant(AtMost<2>{});
  if (m == 4) return constant(AtMost<4>{});
  if (m == 5) return constant(AtMost<5>{});
  if (m == 6) return constant(AtMost<6>{});
  f(AtMost<kMaxDim>{}, m);
}

inline double inner(const double* a, const double* b, Index count) {
  if (count > 24) return simd::routines().dot(a, b, count);
  // Short vectors have often just been written, and a wide load would wait for those stores.
  double even = count % 2 == 1 ? a[count - 1] * b[count - 1] : 0;
  double odd = 0;
  for (Index i = 0; i + 1 < count; i += 2) {
    even += a[i] * b[i];
    odd += a[i + 1] * b[i + 1];
  }
  return even + odd;
}

inline double length(const double* a, Index count) { return std::sqrt(inner(a, a, count)); }

/// out += factor·a
inline void add_scaled(double factor, const double* a, Index count, double* out) {
  for (Index i = 0; i < count; ++i) out[i] += factor * a[i];
}

inline void rescale(double factor, Index count, double* values) {
  for (Index i = 0; i < count; ++i) values[i] *= factor;
}

/// Removes from v its part along a unit vector, and returns the signed length of that part.
inline double remove_along(const double* unit, Index count, double* v) {
  const double part = inner(unit, v, count);
  add_scaled(-part, unit, count, v);
  return part;
}

/// Turns columns p and q of a (rows, m) matrix in their plane.
inline void turn_columns(double cosine, double sine, Index p, Index q, Index rows, Index m,
                         double* a) {
  for (Index i = 0; i < rows; ++i, a += m) {
    const double old = a[p];
    a[p] = cosine * old - sine * a[q];
    a[q] = sine * old + cosine * a[q];
  }
}

/// out = aᵀb for (rows, m) matrices.
void cross_product(const double* a, const double* b, Index rows, Index m, double* out);

/// out = a·square for a (rows, m) matrix. out may be a.
void times_square(const double* a, const double* square, Index rows, Index m, double* out);

/// out += a·square
void add_times_square(const double* a, const double* square, Index rows, Index m, double* out);

void transpose_square(Index m, double* square);
void set_identity(Index m, double* square);

/// The mean row of a (rows, m) matrix.
[[nodiscard]] std::array<double, kMaxDim> centroid(const double* a, Index rows, Index m);

/// Subtracts the mean row.
void centre(Index rows, Index m, double* a);

}  // namespace kendall_ext
