#include "stats/covariance_ratio.hpp"

#include <algorithm>
#include <cmath>

#include "stats/centred_block.hpp"

namespace kendall_ext {
namespace {

/// The mean over orientations of a landmark's squared variances.
double squared_variances(double squared_norm, double squared_trace, Index m) {
  return (2 * squared_norm + squared_trace) / static_cast<double>(m + 2);
}

/// ‖Sₐᵦ‖² is also the inner product of the two modules' (n, n) Gram matrices.
ModuleSums sums_from_grams(MatrixView rows, const Modules& modules, const DenseAlgebra& algebra) {
  constexpr std::size_t kChunk = 1024;  // Landmarks copied at a time.
  const Index n = rows.rows;
  const Index m = rows.columns / std::ssize(modules.codes);
  std::vector<std::vector<Index>> members(modules.count);
  for (Index j = 0; j < std::ssize(modules.codes); ++j) members[modules.codes[j]].push_back(j);
  Buffer grams(modules.count * n * n);
  std::fill_n(grams.data(), grams.size(), 0.0);
  Buffer part(n * n);
  ModuleSums sums{modules.count, std::vector<double>(modules.count * modules.count)};
  for (Index a = 0; a < modules.count; ++a) {
    for (std::size_t first = 0; first < members[a].size(); first += kChunk) {
      const auto chunk =
          std::span(members[a]).subspan(first, std::min(kChunk, members[a].size() - first));
      const std::vector<double> columns = landmark_columns(rows, m, chunk);
      const MatrixView block{columns.data(), n, std::ssize(chunk) * m};
      algebra.multiply(block, block.transpose(), part.data());
      add_scaled(1, part.data(), n * n, &grams[a * n * n]);
    }
    for (Index b = 0; b <= a; ++b) {
      sums(a, b) = sums(b, a) = inner(&grams[a * n * n], &grams[b * n * n], n * n);
    }
    for (const Index j : members[a]) {
      const std::vector<double> own = landmark_columns(rows, m, {&j, 1});
      Square covariance{};
      cross_product(own.data(), own.data(), n, m, covariance.data());
      const double trace = inner(own.data(), own.data(), n * m);
      const double norm = inner(covariance.data(), covariance.data(), m * m);
      sums(a, a) -= squared_variances(norm, trace * trace, m);
    }
  }
  return sums;
}

}  // namespace

double ModuleSums::ratio(Index a, Index b) const {
  return std::sqrt((*this)(a, b) / std::sqrt((*this)(a, a) * (*this)(b, b)));
}

double ModuleSums::mean_ratio() const {
  double sum = 0;
  for (Index a = 0; a < count; ++a) {
    for (Index b = 0; b < a; ++b) sum += ratio(a, b);
  }
  return 2 * sum / static_cast<double>(count * (count - 1));
}

LandmarkSums::LandmarkSums(std::span<const double> covariance, Index k, Index m, double noise)
    : k_(k), table_(k * k) {
  std::vector<double> traces(k);
  for (Index row = 0; row < k * m; ++row) {
    const double* values = &covariance[row * k * m];
    double* sums = &table_[row / m * k];
    traces[row / m] += values[row];
    for (Index j = 0; j < k; ++j) sums[j] += inner(values + j * m, values + j * m, m);
  }
  for (Index i = 0; i < k; ++i) {
    // For a Wishart estimate, the mean of sₐᵦ² is σₐᵦ² + (σₐᵦ² + σₐₐσᵦᵦ)/ν.
    double* sums = &table_[i * k];
    const double squared_trace = traces[i] * traces[i] + 2 * noise * sums[i];
    for (Index j = 0; j < k; ++j) sums[j] += noise * (sums[j] + traces[i] * traces[j]);
    sums[i] -= squared_variances(sums[i], squared_trace, m);
  }
}

ModuleSums LandmarkSums::of(const Modules& modules, const Index* order) const {
  ModuleSums sums{modules.count, std::vector<double>(modules.count * modules.count)};
  std::vector<const double*> rows;
  rows.reserve(k_);
  const std::vector<double> ones(k_, 1);
  std::vector<double> total;
  for (Index a = 0; a < modules.count; ++a) {
    rows.clear();
    for (Index j = 0; j < k_; ++j) {
      if (modules.codes[order[j]] == a) rows.push_back(&table_[j * k_]);
    }
    total.assign(k_, 0);
    simd::routines().add_rows(rows.data(), ones.data(), std::ssize(rows), k_, total.data());
    for (Index j = 0; j < k_; ++j) sums(a, modules.codes[order[j]]) += total[j];
  }
  return sums;
}

ModuleSums module_sums(MatrixView rows, const Modules& modules, const DenseAlgebra& algebra) {
  const Index p = rows.columns;
  const Index k = std::ssize(modules.codes);
  if (rows.rows < p) return sums_from_grams(rows, modules, algebra);
  Buffer covariance(p * p);
  algebra.multiply(rows.transpose(), rows, covariance.data());
  return LandmarkSums({covariance.data(), static_cast<std::size_t>(p * p)}, k, p / k)
      .of(modules, first_indices(k).data());
}

std::vector<double> landmark_columns(MatrixView rows, Index m, std::span<const Index> landmarks) {
  std::vector<double> columns(rows.rows * landmarks.size() * m);
  double* out = columns.data();
  for (Index i = 0; i < rows.rows; ++i) {
    for (const Index j : landmarks) {
      for (Index a = 0; a < m; ++a) *out++ = rows.data[i * rows.columns + j * m + a];
    }
  }
  return columns;
}

}  // namespace kendall_ext
