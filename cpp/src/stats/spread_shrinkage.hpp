#pragma once
#include <vector>

#include <cstdint>

#include "linalg/dense_algebra.hpp"

namespace kendall_ext {

/// The standard deviation that the rows' squared lengths would have if the rows were normal and of
/// one spread, over their mean. That is √(2·tr Σ²)/tr Σ, from the products of different rows.
class LengthNoise {
 public:
  /// The rows must outlive it.
  LengthNoise(MatrixView rows, const DenseAlgebra& algebra);

  /// That of the rows, or of the rows plus u·effectᵀ, with a number in u for each row.
  [[nodiscard]] double operator()(const double* u = nullptr, const double* effect = nullptr) const;

 private:
  MatrixView rows_;
  std::vector<Index> sampled_;
  double scale_ = 1;  ///< Keeps the squared products in range.
  std::vector<double> gram_;
};

/// What is known of the rows' spreads beforehand.
enum class Spreads : std::uint8_t {
  unknown,
  modelled,  ///< The rows were whitened by a covariance, which should have made them equal.
};

/// Shrinks an estimated difference of spread toward 0, by how well it is determined.
///
/// The mean of a sum of squares ‖HE‖² is Σ Hᵢᵢσᵢ². Estimating it from each row's own length, and
/// not from the pooled spread, adds noise and takes part of a real effect for spread. So the
/// difference d between the two estimates is dropped up to a threshold t, and is d·(1 − t⁴/d⁴)
/// beyond it. That is James and Stein's rule with a faster return to d, so that a real difference
/// is corrected in full. Each permutation is treated alike, which keeps an exact test exact.
class SpreadShrinkage {
 public:
  SpreadShrinkage() = default;  ///< Changes nothing.

  /// @param imbalance Σ (Hᵢᵢ − rank/n)².
  /// @param deviation the standard error of d for an imbalance of 1, if the spreads are equal.
  SpreadShrinkage(double imbalance, double rank, double deviation, Spreads spreads);

  /// The part of d to ignore.
  [[nodiscard]] double ignored(double d) const {
    if (d * d <= threshold_ * threshold_) return d;
    const double ratio = threshold_ / d;
    return threshold_ * ratio * ratio * ratio;
  }

  /// What to divide the excess of a sum of squares by, given the standard deviations that the rows'
  /// own lengths and the pooled spread predict for it.
  [[nodiscard]] double divisor(double own, double pooled) const;

 private:
  double threshold_ = 0;
  double power_ = 1;
};

}  // namespace kendall_ext
