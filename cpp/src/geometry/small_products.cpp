#include "geometry/small_products.hpp"

#include <algorithm>

namespace kendall_ext {
namespace {

// M is the number of columns, or 0 for any. The local copies let the compiler use registers.

template <Index M>
void cross_rows(const double* a, const double* b, Index rows, Index any_m, double* out) {
  const Index m = M ? M : any_m;
  std::array<double, M ? M * M : kMaxDim * kMaxDim> sum;
  std::fill_n(sum.data(), m * m, 0.0);
  for (Index i = 0; i < rows; ++i, a += m, b += m) {
    for (Index p = 0; p < m; ++p) {
      for (Index q = 0; q < m; ++q) sum[p * m + q] += a[p] * b[q];
    }
  }
  std::copy_n(sum.data(), m * m, out);
}

template <Index M, bool Add>
void times_rows(const double* a, const double* square, Index rows, Index any_m, double* out) {
  const Index m = M ? M : any_m;
  std::array<double, M ? M * M : kMaxDim * kMaxDim> factor;
  std::copy_n(square, m * m, factor.data());
  std::array<double, M ? M : kMaxDim> row{};
  for (Index i = 0; i < rows; ++i, a += m, out += m) {
    for (Index p = 0; p < m; ++p) row[p] = a[p];
    for (Index q = 0; q < m; ++q) {
      double sum = row[0] * factor[q];
      for (Index p = 1; p < m; ++p) sum += row[p] * factor[p * m + q];
      out[q] = Add ? out[q] + sum : sum;
    }
  }
}

template <bool Add>
auto times_for(Index m) {
  return m == 3 ? times_rows<3, Add> : m == 2 ? times_rows<2, Add> : times_rows<0, Add>;
}

}  // namespace

void cross_product(const double* a, const double* b, Index rows, Index m, double* out) {
  (m == 3 ? cross_rows<3> : m == 2 ? cross_rows<2> : cross_rows<0>)(a, b, rows, m, out);
}

void times_square(const double* a, const double* square, Index rows, Index m, double* out) {
  times_for<false>(m)(a, square, rows, m, out);
}

void add_times_square(const double* a, const double* square, Index rows, Index m, double* out) {
  times_for<true>(m)(a, square, rows, m, out);
}

void transpose_square(Index m, double* square) {
  for (Index p = 0; p < m; ++p) {
    for (Index q = 0; q < p; ++q) std::swap(square[p * m + q], square[q * m + p]);
  }
}

void set_identity(Index m, double* square) {
  std::fill_n(square, m * m, 0.0);
  for (Index p = 0; p < m; ++p) square[p * m + p] = 1;
}

std::array<double, kMaxDim> centroid(const double* a, Index rows, Index m) {
  std::array<double, kMaxDim> mean{};
  const double share = 1 / static_cast<double>(rows);
  for (Index c = 0; c < m; ++c) {
    // Relative to the first row, which keeps the digits of a matrix far from the origin.
    double sum = 0;
    for (Index i = 1; i < rows; ++i) sum += share * a[i * m + c] - share * a[c];
    mean[c] = a[c] + sum;
  }
  return mean;
}

void centre(Index rows, Index m, double* a) {
  const auto mean = centroid(a, rows, m);
  for (Index i = 0; i < rows; ++i) {
    for (Index c = 0; c < m; ++c) a[i * m + c] -= mean[c];
  }
}

}  // namespace kendall_ext
