#pragma once
#include <span>
#include <vector>

#include "stats/basis.hpp"
#include "stats/spread_shrinkage.hpp"

namespace kendall_ext {

/// Turns a sum of squares ‖HE‖² into a statistic that is about 1 under the null hypothesis. It
/// subtracts the mean that the rows' own squared lengths w predict, and divides by the standard
/// deviation that they predict. The mean is shrunk toward that for equal spreads.
class Studentiser {
 public:
  /// An arrangement of the residuals.
  struct Sums {
    double ss;
    double diagonal;  ///< Σ Hᵢᵢ·wᵢ
    double variance;  ///< Σ Hᵢⱼ²·wᵢ·wⱼ over i ≠ j, divided by its value for w = 1.
  };

  /// @param centred whether permuted rows sum to zero. Otherwise they get random signs.
  /// @param w of the residuals from `nuisance`, which have the sums `unmoved` as they stand.
  /// @param noise the residuals' LengthNoise.
  Studentiser(const Basis& tested, const Basis& nuisance, bool centred,
              const std::vector<double>& w, Sums unmoved, double noise, Spreads spreads,
              const DenseAlgebra& algebra);

  [[nodiscard]] double observed() const { return observed_; }
  [[nodiscard]] double permuted(Sums sums) const;

 private:
  /// @param mean of the sum of squares, from the rows' own lengths; `pooled_mean` is from all
  /// alike.
  [[nodiscard]] double standardised(double ss, double mean, double pooled_mean,
                                    double variance) const;

  double q_;
  double mean_square_ = 0;
  double slope_ = 1;  ///< With offset_, turns Sums::diagonal into the predicted mean.
  double offset_ = 0;
  SpreadShrinkage shrinkage_;
  bool pooled_ = false;
  double observed_ = 1;
};

}  // namespace kendall_ext
