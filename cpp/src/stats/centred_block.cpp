#include "stats/centred_block.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "geometry/mean.hpp"
#include "stats/contrasts.hpp"
#include "stats/permutations.hpp"

namespace kendall_ext {

std::vector<Index> first_indices(Index count) {
  std::vector<Index> indices(count);
  std::iota(indices.begin(), indices.end(), Index{0});
  return indices;
}

ShapeChanges::ShapeChanges(ShapesView base, std::span<const double> projections)
    : k_(base.k), m_(base.m), projections_(projections.begin(), projections.end()) {
  if (projections.empty()) {
    projections_.resize(k_ * m_ * m_);
    for (Index j = 0; j < k_; ++j) set_identity(m_, &projections_[j * m_ * m_]);
  }
  const Index size = k_ * m_;
  const auto add = [&](std::vector<double> motion) {
    constexpr double kNothingLeft = 1e-7;  // Of a motion about as long as the preshape.
    project(motion.data());
    project(motion.data());  // The second pass removes the rounding errors of the first.
    const double left = length(motion.data(), size);
    if (left < kNothingLeft) return;
    rescale(1 / left, size, motion.data());
    motions_.insert(motions_.end(), motion.begin(), motion.end());
  };
  add({base.data, base.data + size});
  for (Index a = 0; a < m_; ++a) {
    std::vector<double> translation(size);
    for (Index j = 0; j < k_; ++j) translation[j * m_ + a] = 1 / std::sqrt(k_);
    add(std::move(translation));
    for (Index b = 0; b < a; ++b) {
      std::vector<double> rotation(size);
      for (Index j = 0; j < size; j += m_) {
        rotation[j + a] = base.data[j + b];
        rotation[j + b] = -base.data[j + a];
      }
      add(std::move(rotation));
    }
  }
}

void ShapeChanges::project(double* vector) const {
  with_columns(m_, [&]<Index Room>(AtMost<Room>, auto m) {
    for (Index j = 0; j < k_; ++j) {
      std::array<double, Room> kept{};
      for (Index a = 0; a < m; ++a) {
        add_scaled(vector[j * m + a], &projections_[(j * m + a) * m], m, kept.data());
      }
      std::copy_n(kept.data(), static_cast<Index>(m), vector + j * m);
    }
  });
  for (Index at = 0; at < std::ssize(motions_); at += k_ * m_) {
    remove_along(&motions_[at], k_ * m_, vector);
  }
}

CentredBlock::CentredBlock(const BlockView& block, std::string_view name, Equivalence equivalence,
                           Runner& runner)
    : block_(block), name_(name) {
  if (block.shapes.data == nullptr && block.numbers.data != nullptr) {
    take_numbers();
  } else {
    take_shapes(equivalence, runner);
  }
  check_variation("");
}

void CentredBlock::take_shapes(Equivalence equivalence, Runner& runner) {
  const auto [reference, projections] = block_.sliding;
  const ShapesView shapes = block_.shapes;
  Preshapes& logs = logs_.emplace(shapes, name_, equivalence, runner);
  rows_ = shapes.n;
  columns_ = shapes.k * shapes.m;
  if (reference.empty() && projections.empty()) {
    MeanResult mean = mean_of(logs, MeanKind::frechet, {}, {}, runner);
    base_ = std::move(mean.mean);
    converged_ = mean.converged;
  } else {
    check_size(reference.size(), columns_, "sliding.reference");
    check_size(projections.size(), columns_ * shapes.m, "sliding.projections");
    check_finite(projections, "sliding.projections");
    base_.resize(columns_);
    Normalizer({reference.data(), 1, shapes.k, shapes.m}, "reference", false)(0, base_.data());
  }
  logs.to_tangent(base_.data(), runner);
  data_ = logs[0];
  subtract_mean();
}

void CentredBlock::take_numbers() {
  const MatrixView table = block_.numbers;
  rows_ = table.rows;
  columns_ = table.columns;
  if (table.transposed || rows_ < 1 || columns_ < 1) {
    fail(name_, " must have a row of numbers for each specimen.");
  }
  numbers_ = Buffer(rows_ * columns_);
  data_ = numbers_.data();
  double extent = 0;
  for (Index at = 0; at < numbers_.size(); ++at) {
    if (!std::isfinite(table.data[at])) {
      fail_specimen(name_, at / columns_, "has NaN or infinity in column ", at % columns_, ".");
    }
    // Differences from the first row are exactly 0 in a constant column. Halves cannot overflow.
    data_[at] = table.data[at] / 2 - table.data[at % columns_] / 2;
    extent = std::max(extent, std::abs(data_[at]));
  }
  exponent_ = extent > 0 ? std::ilogb(extent) + 1 : 0;
  for (Index at = 0; at < numbers_.size(); ++at) data_[at] = std::ldexp(data_[at], 1 - exponent_);
  subtract_mean();
  for (Index c = 0; c < columns_; ++c) {
    base_.push_back(table.data[c] + std::ldexp(offset_[c], exponent_));
  }
}

void CentredBlock::subtract_mean() {
  offset_.assign(columns_, 0);
  for (Index i = 0; i < rows_; ++i) add_scaled(1, data_ + i * columns_, columns_, offset_.data());
  rescale(1 / static_cast<double>(rows_), columns_, offset_.data());
  for (Index i = 0; i < rows_; ++i) add_scaled(-1, offset_.data(), columns_, data_ + i * columns_);
}

void CentredBlock::check_variation(std::string_view how) const {
  constexpr double kRoundingError = 1e-13;  // In radians, or as a share of the numbers' range.
  if (sum_of_squares() <= static_cast<double>(rows_) * kRoundingError * kRoundingError) {
    fail("The ", logs_ ? "shapes" : "numbers", " in ", name_, " do not vary", how,
         " (n_samples = ", rows_, ").");
  }
}

void CentredBlock::ignore_sliding(Runner& runner) {
  if (!logs_ || block_.sliding.projections.empty()) return;
  const ShapeChanges changes({base_.data(), 1, block_.shapes.k, block_.shapes.m},
                             block_.sliding.projections);
  runner.parallel_ranges(rows_, static_cast<double>(40 * columns_), [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) changes.project(data_ + i * columns_);
  });
  check_variation(" except by sliding");
}

Index CentredBlock::make_independent(const CovariationOptions& options) {
  const Units units(options.groups, rows_);
  const Index count = units.count();
  if (count < 3) fail(name_, " has ", count, " unrelated specimens, but a test needs at least 3.");
  if (!options.tree.parents.empty()) {
    if (count < rows_) fail("groups cannot be combined with a tree, whose tips take one shape.");
    const Contrasts contrasts(options.tree, rows_);
    Buffer out((rows_ - 1) * columns_);
    std::vector<double> work(contrasts.n_slots() * columns_);
    const auto keep = [&](Index i, Index, double scale, const double* difference, const double*) {
      for (Index c = 0; c < columns_; ++c) out[i * columns_ + c] = scale * difference[c];
    };
    contrasts.pass(matrix(), first_indices(rows_).data(), work.data(), keep);
    std::copy_n(out.data(), out.size(), data_);
    --rows_;
  } else if (count < rows_) {
    // Unit u has no member before row u, so its mean overwrites nothing that is still needed.
    std::vector<double> mean;
    for (Index u = 0; u < count; ++u) {
      mean.assign(columns_, 0);
      const double share = 1 / static_cast<double>(units[u].size());
      for (const Index i : units[u]) add_scaled(share, data_ + i * columns_, columns_, mean.data());
      std::ranges::copy(mean, data_ + u * columns_);
    }
    rows_ = count;
    subtract_mean();
    check_variation(" between groups");
  }
  return count - 1;
}

Condensed::Condensed(MatrixView rows, const DenseAlgebra& algebra) : matrix_(rows) {
  const Index n = rows.rows;
  if (rows.columns <= 2 * n) return;  // The eigenproblem would cost more than it saves.
  const GramSpectrum spectrum = algebra.gram_spectrum(rows, n);
  scores_ = transposed_copy(spectrum.vectors.data(), n, n);
  for (Index c = 0; c < n; ++c) {
    const double norm = std::sqrt(std::max(spectrum.values[c], 0.0));
    for (Index i = 0; i < n; ++i) scores_[i * n + c] *= norm;
  }
  matrix_ = {scores_.data(), n, n};
}

void check_paired(const CentredBlock& x, const CentredBlock& y, std::string_view y_name) {
  if (x.matrix().rows != y.matrix().rows) {
    fail("X has ", x.matrix().rows, " specimens, but ", y_name, " has ", y.matrix().rows, ".");
  }
}

}  // namespace kendall_ext
