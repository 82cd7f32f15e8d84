#pragma once
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "geometry/shape_space.hpp"
#include "kendall_ext/covariation.hpp"
#include "linalg/dense_algebra.hpp"

namespace kendall_ext {

/// 0, 1, …, count − 1.
[[nodiscard]] std::vector<Index> first_indices(Index count);

/// The orthogonal projection onto the changes of a shape that neither superimposition nor sliding
/// can make or undo: first each landmark's own projection, and then one off a few motions.
class ShapeChanges {
 public:
  /// @param base a preshape.
  /// @param projections as in SlidingView, or none.
  ShapeChanges(ShapesView base, std::span<const double> projections);

  /// Projects one (k, m) vector in place.
  void project(double* vector) const;

  /// (k, m, m)
  [[nodiscard]] std::span<const double> projections() const { return projections_; }

  /// Orthonormal rows: what the projections leave of translations, rotations and scaling.
  [[nodiscard]] MatrixView motions() const {
    return {motions_.data(), std::ssize(motions_) / (k_ * m_), k_ * m_};
  }

 private:
  Index k_;
  Index m_;
  std::vector<double> projections_;
  std::vector<double> motions_;
};

/// A block as centred rows: the logarithms of its shapes, or its numbers in a convenient unit.
class CentredBlock {
 public:
  /// The directions of sliding stay in until `ignore_sliding`.
  /// @throws std::invalid_argument if the block is invalid or does not vary.
  CentredBlock(const BlockView& block, std::string_view name, Equivalence equivalence,
               Runner& runner);

  [[nodiscard]] MatrixView matrix() const { return {data_, rows_, columns_}; }
  [[nodiscard]] double sum_of_squares() const { return inner(data_, data_, rows_ * columns_); }
  [[nodiscard]] bool converged() const { return converged_; }

  /// The preshape at which the logarithms are taken, or the mean of the numbers.
  [[nodiscard]] const std::vector<double>& base() const { return base_; }

  /// The mean that was subtracted from the rows. It is nearly 0 at a Fréchet mean.
  [[nodiscard]] const std::vector<double>& offset() const { return offset_; }

  /// The rows are the user's numbers times 2^−exponent().
  [[nodiscard]] int exponent() const { return exponent_; }

  /// Removes the directions in which the block's landmarks slid.
  void ignore_sliding(Runner& runner);

  /// Replaces the rows by independent ones: the groups' centred means, or the tree's contrasts.
  /// @return their degrees of freedom.
  /// @throws std::invalid_argument if there are fewer than 3 units, or they do not vary.
  Index make_independent(const CovariationOptions& options);

 private:
  void take_shapes(Equivalence equivalence, Runner& runner);
  void take_numbers();
  void subtract_mean();
  void check_variation(std::string_view how) const;

  BlockView block_;
  std::string name_;
  std::optional<Preshapes> logs_;
  Buffer numbers_;
  double* data_ = nullptr;  ///< In one of those two.
  Index rows_ = 0;
  Index columns_ = 0;
  std::vector<double> base_;
  std::vector<double> offset_;
  int exponent_ = 0;
  bool converged_ = true;
};

/// Rows with the inner products of the given ones. If those are much longer than they are many,
/// these are their principal component scores; otherwise they are the same memory.
class Condensed {
 public:
  Condensed(MatrixView rows, const DenseAlgebra& algebra);

  [[nodiscard]] MatrixView matrix() const { return matrix_; }

 private:
  Buffer scores_;
  MatrixView matrix_;
};

/// @throws std::invalid_argument unless the blocks have equally many specimens.
void check_paired(const CentredBlock& x, const CentredBlock& y, std::string_view y_name);

}  // namespace kendall_ext
