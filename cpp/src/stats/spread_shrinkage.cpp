#include "stats/spread_shrinkage.hpp"

#include <algorithm>
#include <cmath>

#include "linalg/small_products.hpp"

namespace kendall_ext {
namespace {

// These give the most power with which simulated studies of real wings keep under 8% false
// positives at the 5% level, for groups from 5 and spreads that differ up to twofold.
constexpr double kThreshold = 2;  // In standard errors.
constexpr double kModelledThreshold = 1.5;
// Where an effect rests on a few rows, even a twofold spread among them is within the threshold.
// So that falls to 0 at this imbalance per degree of freedom, about that of a group of three.
constexpr double kFewRows = 0.25;
// A sum that a few wide rows dominate has a longer tail than its permutations, which mix them with
// narrow ones. So its standard deviation is raised to a power, which grows up to kFewRows.
constexpr double kLeastPower = 1.1;
constexpr double kMostPower = 1.4;

}  // namespace

double length_noise(MatrixView rows, const DenseAlgebra& algebra) {
  constexpr Index kMostRows = 128;  // Their products give it to about a twentieth.
  const Index count = std::min(rows.rows, kMostRows);
  const Index p = rows.columns;
  Buffer some(count * p);
  for (Index i = 0; i < count; ++i) {
    std::copy_n(rows.data + i * rows.rows / count * p, p, &some[i * p]);
  }
  const double norm = length(some.data(), count * p);
  if (count < 2 || !std::isnormal(norm)) return 0;
  rescale(1 / norm, count * p, some.data());
  const MatrixView sample{some.data(), count, p};
  Buffer gram(count * count);
  algebra.multiply(sample, sample.transpose(), gram.data());
  double squares = 0;
  for (Index i = 0; i < count; ++i) squares += inner(&gram[i * count], &gram[i * count], i);
  const auto n = static_cast<double>(count);
  return 2 * std::sqrt(squares * n / (n - 1));
}

SpreadShrinkage::SpreadShrinkage(double imbalance, double rank, double deviation, Spreads spreads) {
  const double error = deviation * std::sqrt(std::max(imbalance, 0.0));
  if (spreads == Spreads::modelled) {
    threshold_ = kModelledThreshold * error;
    return;
  }
  const double caution = std::min(std::pow(imbalance / (rank * kFewRows), 3), 1.0);
  threshold_ = (1 - caution) * kThreshold * error;
  power_ = std::lerp(kLeastPower, kMostPower, caution);
}

double SpreadShrinkage::divisor(double own, double pooled) const {
  return pooled * std::pow(own / pooled, power_);
}

}  // namespace kendall_ext
