#pragma once
#include <span>
#include <vector>

#include "linalg/dense_algebra.hpp"

// The subspaces of a linear model, and the operations on rows of responses that its tests share.

namespace kendall_ext {

/// A sum of squares below this share of the total is rounding error.
inline constexpr double kNoVariation = 1e-13;

/// Orthonormal vectors of one length, grown by Gram–Schmidt with reorthogonalisation.
class Basis {
 public:
  explicit Basis(Index length) : length_(length) {}

  /// Takes over rows that are orthonormal already.
  Basis(std::vector<double> rows, Index length) : length_(length), rows_(std::move(rows)) {}

  [[nodiscard]] Index length() const { return length_; }
  [[nodiscard]] Index rank() const { return std::ssize(rows_) / length_; }
  [[nodiscard]] MatrixView matrix() const { return {rows_.data(), rank(), length_}; }
  const double* operator[](Index j) const { return rows_.data() + j * length_; }
  double* operator[](Index j) { return rows_.data() + j * length_; }

  /// Adds what is new in a vector, unless that is rounding error beside `scale`. A vector that is
  /// too short continues with zeros.
  /// @return its coordinates: one more than the rank before, if it was added.
  std::vector<double> add(std::span<const double> vector, double scale);

  /// Adds what is new in the rows of a matrix, whose lengths are at most about 1.
  void add_all(MatrixView rows);

  /// Whether a vector lies in the span.
  [[nodiscard]] bool holds(std::span<const double> vector) const;

  /// The vectors from `first` up to `end`.
  [[nodiscard]] Basis slice(Index first, Index end) const;

  /// A basis of everything orthogonal to this one.
  [[nodiscard]] Basis complement(Runner& runner) const;

  /// The vectors that have these as their coordinates in `outer`.
  [[nodiscard]] Basis within(const Basis& outer, const DenseAlgebra& algebra) const;

  /// The diagonal of the projection onto the span.
  [[nodiscard]] std::vector<double> leverages() const;

  /// The (rank, p) coordinates of the columns of a (length, p) matrix.
  [[nodiscard]] std::vector<double> coordinates(MatrixView y, const DenseAlgebra& algebra) const;

  /// That matrix without its part in the span.
  [[nodiscard]] Buffer residuals(MatrixView y, const DenseAlgebra& algebra) const;

 private:
  std::vector<double> remove_from(std::vector<double>& vector) const;

  Index length_;
  std::vector<double> rows_;
};

/// Weighting rows turns a model's intercept into another vector, and residuals that are orthogonal
/// to that are no longer exchangeable. This reflection takes the vector back to a constant one, and
/// moves the rest as little as possible.
class InterceptReflection {
 public:
  explicit InterceptReflection(std::span<const double> intercept);

  /// Reflects the columns of a row-major (n, width) matrix.
  void apply(double* rows, Index width) const;

 private:
  std::vector<double> normal_;
};

[[nodiscard]] std::vector<double> squared_row_lengths(MatrixView rows);

/// Subtracts the mean row of a row-major (n, width) matrix.
void centre_rows(double* rows, Index n, Index width);

/// The (count, width) means of the rows that have each code. Every code below `count` must occur.
[[nodiscard]] Buffer row_means(MatrixView rows, std::span<const Index> codes, Index count);

}  // namespace kendall_ext
