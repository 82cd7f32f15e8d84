#include "stats/basis.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "linalg/small_products.hpp"

namespace kendall_ext {
namespace {

using Values = std::vector<double>;

// What is left of a vector counts as new above this share of its length: half the digits.
constexpr double kIndependent = 1e-8;

double norm_of(std::span<const double> vector) { return length(vector.data(), std::ssize(vector)); }

}  // namespace

Values Basis::remove_from(Values& vector) const {
  const auto starts = row_starts(rows_.data(), rank(), length_);
  Values found(rank());
  Values parts(rank());
  for (int pass = 0; pass < 2; ++pass) {
    for (Index j = 0; j < rank(); ++j) {
      parts[j] = -inner(starts[j], vector.data(), length_);
      found[j] -= parts[j];
    }
    simd::routines().add_rows(starts.data(), parts.data(), rank(), length_, vector.data());
  }
  return found;
}

Values Basis::add(std::span<const double> vector, double scale) {
  Values rest(vector.begin(), vector.end());
  rest.resize(length_);
  Values found = remove_from(rest);
  const double left = norm_of(rest);
  if (left > kIndependent * scale && rank() < length_) {
    rescale(1 / left, length_, rest.data());
    rows_.insert(rows_.end(), rest.begin(), rest.end());
    found.push_back(left);
  }
  return found;
}

void Basis::add_all(MatrixView rows) {
  for (Index j = 0; j < rows.rows; ++j) {
    add({rows.data + j * length_, rows.data + (j + 1) * length_}, 1);
  }
}

bool Basis::holds(std::span<const double> vector) const {
  Values rest(vector.begin(), vector.end());
  remove_from(rest);
  return norm_of(rest) <= kIndependent * norm_of(vector);
}

Basis Basis::slice(Index first, Index end) const {
  return {Values((*this)[first], (*this)[end]), length_};
}

Basis Basis::complement(Runner& runner) const {
  // The axes that lie least in the span come first, so that few are tried in vain.
  const Values inside = leverages();
  std::vector<Index> axes(length_);
  std::iota(axes.begin(), axes.end(), Index{0});
  std::ranges::sort(axes, {}, [&](Index i) { return std::pair(inside[i], i); });
  Basis whole = *this;
  for (Index i = 0; i < length_ && whole.rank() < length_; ++i) {
    runner.checkpoint();
    Values axis(length_);
    axis[axes[i]] = 1;
    whole.add(axis, 1);
  }
  return whole.slice(rank(), length_);
}

Basis Basis::within(const Basis& outer, const DenseAlgebra& algebra) const {
  return {coordinates(outer.matrix(), algebra), outer.length()};
}

Values Basis::leverages() const {
  Values sums(length_);
  for (Index j = 0; j < rank(); ++j) {
    const double* row = (*this)[j];
    for (Index i = 0; i < length_; ++i) sums[i] += row[i] * row[i];
  }
  return sums;
}

Values Basis::coordinates(MatrixView y, const DenseAlgebra& algebra) const {
  Values found(rank() * (y.transposed ? y.rows : y.columns));
  algebra.multiply(matrix(), y, found.data());
  return found;
}

Buffer Basis::residuals(MatrixView y, const DenseAlgebra& algebra) const {
  Buffer rest(y.rows * y.columns);
  if (rank() == 0) {
    std::copy_n(y.data, rest.size(), rest.data());
    return rest;
  }
  const Values found = coordinates(y, algebra);
  algebra.multiply(matrix().transpose(), {found.data(), rank(), y.columns}, rest.data());
  for (Index i = 0; i < rest.size(); ++i) rest[i] = y.data[i] - rest[i];
  return rest;
}

InterceptReflection::InterceptReflection(std::span<const double> intercept)
    : normal_(intercept.begin(), intercept.end()) {
  const double sum = std::accumulate(normal_.begin(), normal_.end(), 0.0);
  const double constant = norm_of(normal_) / std::sqrt(static_cast<double>(normal_.size()));
  for (double& value : normal_) value += std::copysign(constant, sum);
  rescale(1 / norm_of(normal_), std::ssize(normal_), normal_.data());
}

void InterceptReflection::apply(double* rows, Index width) const {
  Values along(width);
  const Index n = std::ssize(normal_);
  for (Index i = 0; i < n; ++i) add_scaled(normal_[i], rows + i * width, width, along.data());
  for (Index i = 0; i < n; ++i) add_scaled(-2 * normal_[i], along.data(), width, rows + i * width);
}

Values squared_row_lengths(MatrixView rows) {
  Values squares(rows.rows);
  for (Index i = 0; i < rows.rows; ++i) {
    const double* row = rows.data + i * rows.columns;
    squares[i] = inner(row, row, rows.columns);
  }
  return squares;
}

void centre_rows(double* rows, Index n, Index width) {
  Values mean(width);
  for (Index i = 0; i < n; ++i) {
    add_scaled(1 / static_cast<double>(n), rows + i * width, width, mean.data());
  }
  for (Index i = 0; i < n; ++i) add_scaled(-1, mean.data(), width, rows + i * width);
}

Buffer row_means(MatrixView rows, std::span<const Index> codes, Index count) {
  const Index width = rows.columns;
  Values sizes(count);
  for (const Index code : codes) ++sizes[code];
  Buffer means(count * width);
  std::fill_n(means.data(), means.size(), 0.0);
  for (Index i = 0; i < rows.rows; ++i) {
    add_scaled(1 / sizes[codes[i]], rows.data + i * width, width, &means[codes[i] * width]);
  }
  return means;
}

}  // namespace kendall_ext
