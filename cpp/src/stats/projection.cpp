#include "stats/projection.hpp"

#include <algorithm>
#include <cmath>

#include "linalg/small_products.hpp"

namespace kendall_ext {
namespace {

using Values = std::vector<double>;

constexpr Index kCellCost = 3;  // Summing scattered rows takes as long as this many dense vectors.
constexpr Index kProductRows = 96;         // Enough for the matrix product to run at full speed.
constexpr Index kBatchValues = 1U << 22U;  // Bounds a batch's memory, where specimens are many.

/// out = a·b, all row-major, on this thread.
void multiply(const double* a, Index rows, MatrixView b, double* out) {
  simd::routines().product(
      {rows, b.rows, b.columns, a, b.rows, 1, b.data, b.columns, 1, out, b.columns});
}

}  // namespace

Projection::Projection(const Basis& tested, Cells cells, MatrixView rows)
    : rows_(rows), rank_(tested.rank()), dense_(tested), diagonal_(tested.leverages()) {
  if (!cells.codes.empty() && rank_ > kCellCost) split_by_cells(tested, cells);
}

void Projection::split_by_cells(const Basis& tested, Cells cells) {
  const Index n = rows_.rows;
  const Units units(cells.codes, n);
  const Index count = units.count();
  Values weight = cells.covariate.empty() ? Values(n, 1.0)
                                          : Values(cells.covariate.begin(), cells.covariate.end());
  for (Index c = 0; c < count; ++c) {
    double squares = 0;
    for (const Index i : units[c]) squares += weight[i] * weight[i];
    if (!std::isnormal(squares)) return;
    for (const Index i : units[c]) weight[i] /= std::sqrt(squares);
  }

  Basis rest(n);
  Values on_cells(rank_ * count);
  std::vector<Values> on_rest;
  for (Index j = 0; j < rank_; ++j) {
    Values vector(tested[j], tested[j + 1]);
    for (Index c = 0; c < count; ++c) {
      double& part = on_cells[j * count + c];
      for (const Index i : units[c]) part += weight[i] * vector[i];
      for (const Index i : units[c]) vector[i] -= part * weight[i];
    }
    on_rest.push_back(rest.add(vector, 1));
    if (rest.rank() + kCellCost >= rank_) return;
  }

  dense_ = std::move(rest);
  for (Index j = 0; j < rank_; ++j) {
    on_rest[j].resize(dense_.rank());
    mix_.insert(mix_.end(), on_cells.begin() + j * count, on_cells.begin() + (j + 1) * count);
    mix_.insert(mix_.end(), on_rest[j].begin(), on_rest[j].end());
  }
  cell_squares_.resize(count * count);
  multiply(transposed_copy(on_cells.data(), rank_, count).data(), count,
           {on_cells.data(), rank_, count}, cell_squares_.data());
  for (Index c = 0; c < count; ++c) {
    for (const Index i : units[c]) {
      diagonal_[i] = cell_squares_[c * count + c] * weight[i] * weight[i];
      members_.push_back(i);
      weights_.push_back(weight[i]);
    }
    cell_ends_.push_back(std::ssize(members_));
  }
  for (double& value : cell_squares_) value *= value;
}

PermutationPlan Projection::plan(Index count, std::uint64_t seed, double progress) const {
  const Index vectors = std::max<Index>(dense_.rank(), 1);
  const Index passes = dense_.rank() + (mix_.empty() ? 0 : kCellCost);
  const Index products = (passes * rows_.rows + std::ssize(mix_)) * rows_.columns;
  const Index product_rows = std::min(kProductRows, kBatchValues / rows_.rows);
  return {.count = count,
          .seed = seed,
          .flops = static_cast<double>(2 * products + (30 + vectors * vectors) * rows_.rows),
          .batch_size = std::max<Index>(product_rows / vectors, 1),
          .progress = progress};
}

void Projection::sum_cells(const Index* order, const double* signs, double* sums) const {
  std::vector<const double*> starts(rows_.rows);
  Values weights = weights_;
  for (Index at = 0; at < rows_.rows; ++at) {
    starts[at] = rows_.data + order[members_[at]] * rows_.columns;
    if (signs != nullptr) weights[at] *= signs[members_[at]];
  }
  Index begin = 0;
  for (const Index end : cell_ends_) {
    std::fill_n(sums, rows_.columns, 0.0);
    simd::routines().add_rows(&starts[begin], &weights[begin], end - begin, rows_.columns, sums);
    sums += rows_.columns;
    begin = end;
  }
}

void Projection::sums_of_squares(std::span<const Index> orders, std::span<const double> signs,
                                 double* out) const {
  coordinates(orders, signs, [&](Index g, const double* found) {
    out[g] = inner(found, found, rank_ * rows_.columns);
  });
}

void Projection::coordinates(std::span<const Index> orders, std::span<const double> signs,
                             Callback<Index, const double*> use) const {
  const Index n = rows_.rows;
  const Index p = rows_.columns;
  const Index count = std::ssize(orders) / n;
  const Index size = dense_.rank() * p;
  // Moving the vectors the other way leaves the rows in place, for one product with the batch.
  Buffer moved(count * dense_.rank() * n + 1);
  for (Index g = 0; g < count; ++g) {
    const Index* order = &orders[g * n];
    for (Index j = 0; j < dense_.rank(); ++j) {
      const double* from = dense_[j];
      double* to = &moved[(g * dense_.rank() + j) * n];
      for (Index i = 0; i < n; ++i)
        to[order[i]] = signs.empty() ? from[i] : from[i] * signs[g * n + i];
    }
  }
  Values on_dense(count * size);
  if (size > 0) multiply(moved.data(), count * dense_.rank(), rows_, on_dense.data());
  if (mix_.empty()) {
    for (Index g = 0; g < count; ++g) use(g, &on_dense[g * size]);
    return;
  }
  const Index cells = std::ssize(cell_ends_);
  Values sums(cells * p + size);
  Values scores(rank_ * p);
  for (Index g = 0; g < count; ++g) {
    sum_cells(&orders[g * n], signs.empty() ? nullptr : &signs[g * n], sums.data());
    std::copy_n(on_dense.data() + g * size, size, sums.data() + cells * p);
    multiply(mix_.data(), rank_, {sums.data(), cells + dense_.rank(), p}, scores.data());
    use(g, scores.data());
  }
}

double Projection::variance(const double* w) const {
  const Index n = rows_.rows;
  Values scaled(n);
  for (Index i = 0; i < n; ++i) scaled[i] = diagonal_[i] * w[i];
  double sum = -inner(scaled.data(), scaled.data(), n);
  if (mix_.empty()) {
    for (Index j = 0; j < rank_; ++j) {
      const double* vector = dense_[j];
      for (Index i = 0; i < n; ++i) scaled[i] = vector[i] * w[i];
      for (Index l = 0; l <= j; ++l) {
        const double entry = inner(scaled.data(), dense_[l], n);
        sum += (l == j ? 1 : 2) * entry * entry;
      }
    }
    return sum;
  }
  const Index cells = std::ssize(cell_ends_);
  for (Index c = 0, at = 0; c < cells; ++c) {
    double mean = 0;
    for (; at < cell_ends_[c]; ++at) mean += weights_[at] * weights_[at] * w[members_[at]];
    scaled[c] = mean;
  }
  for (Index c = 0; c < cells; ++c) {
    sum += scaled[c] * inner(&cell_squares_[c * cells], scaled.data(), cells);
  }
  return sum;
}

}  // namespace kendall_ext
