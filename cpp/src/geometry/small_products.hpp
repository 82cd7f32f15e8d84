#pragma once
#include <array>
#include <cmath>

#include "kendall_ext/views.hpp"
#include "simd/routines.hpp"

// Arithmetic on vectors, and on row-major matrices of m columns.

namespace kendall_ext {

/// Room for a row-major (m, m) matrix.
using Square = std::array<double, kMaxDim * kMaxDim>;

inline double inner(const double* a, const double* b, Index count) {
  return simd::routines().dot(a, b, count);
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
