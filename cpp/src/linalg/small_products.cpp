#include "linalg/small_products.hpp"

#include <algorithm>

// The local copies let the compiler use registers.

namespace kendall_ext {
namespace {

template <bool Add>
void times_rows(const double* a, const double* square, Index rows, Index any_m, double* out) {
  with_columns(any_m, [=]<Index Room>(AtMost<Room>, auto m) {
    std::array<double, Room * Room> factor;
    std::copy_n(square, m * m, factor.data());
    std::array<double, Room> row{};
    for (Index i = 0; i < rows * m; i += m) {
      for (Index p = 0; p < m; ++p) row[p] = a[i + p];
      for (Index q = 0; q < m; ++q) {
        double sum = row[0] * factor[q];
        for (Index p = 1; p < m; ++p) sum += row[p] * factor[p * m + q];
        out[i + q] = Add ? out[i + q] + sum : sum;
      }
    }
  });
}

}  // namespace

void cross_product(const double* a, const double* b, Index rows, Index any_m, double* out) {
  with_columns(any_m, [=]<Index Room>(AtMost<Room>, auto m) {
    std::array<double, Room * Room> sum;
    std::fill_n(sum.data(), m * m, 0.0);
    for (Index i = 0; i < rows * m; i += m) {
      for (Index p = 0; p < m; ++p) {
        for (Index q = 0; q < m; ++q) sum[p * m + q] += a[i + p] * b[i + q];
      }
    }
    std::copy_n(sum.data(), m * m, out);
  });
}

void times_square(const double* a, const double* square, Index rows, Index m, double* out) {
  times_rows<false>(a, square, rows, m, out);
}

void add_times_square(const double* a, const double* square, Index rows, Index m, double* out) {
  times_rows<true>(a, square, rows, m, out);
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

std::array<double, kMaxDim> centroid(const double* a, Index rows, Index any_m) {
  std::array<double, kMaxDim> mean{};
  with_columns(any_m, [&]<Index Room>(AtMost<Room>, auto m) {
    // Relative to the first row, which keeps the digits of a matrix far from the origin.
    const double share = 1 / static_cast<double>(rows);
    std::array<double, Room> sum{};
    for (Index i = m; i < rows * m; i += m) {
      for (Index c = 0; c < m; ++c) sum[c] += share * a[i + c] - share * a[c];
    }
    for (Index c = 0; c < m; ++c) mean[c] = a[c] + sum[c];
  });
  return mean;
}

void centre(Index rows, Index any_m, double* a) {
  with_columns(any_m, [=, mean = centroid(a, rows, any_m)](auto, auto m) {
    for (Index i = 0; i < rows * m; i += m) {
      for (Index c = 0; c < m; ++c) a[i + c] -= mean[c];
    }
  });
}

}  // namespace kendall_ext
