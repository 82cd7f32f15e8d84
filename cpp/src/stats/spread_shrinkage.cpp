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

LengthNoise::LengthNoise(MatrixView rows, const DenseAlgebra& algebra) : rows_(rows) {
  constexpr Index kMostRows = 128;  // Their products give it to about a twentieth.
  const Index count = std::min(rows.rows, kMostRows);
  const Index p = rows.columns;
  Buffer some(count * p);
  for (Index i = 0; i < count; ++i) {
    sampled_.push_back(i * rows.rows / count);
    std::copy_n(rows.data + sampled_[i] * p, p, &some[i * p]);
  }
  if (const double norm = length(some.data(), count * p); std::isnormal(norm)) scale_ = 1 / norm;
  rescale(scale_, count * p, some.data());
  const MatrixView sample{some.data(), count, p};
  gram_.resize(count * count);
  algebra.multiply(sample, sample.transpose(), gram_.data());
}

double LengthNoise::operator()(const double* u, const double* effect) const {
  const Index count = std::ssize(sampled_);
  const Index p = rows_.columns;
  // The products of the sums are gram + a·bᵀ + b·aᵀ.
  std::vector<double> a(count);
  std::vector<double> b(count);
  const double half_square = u ? inner(effect, effect, p) / 2 : 0;
  for (Index i = 0; u && i < count; ++i) {
    a[i] = scale_ * u[sampled_[i]];
    b[i] = scale_ * inner(rows_.data + sampled_[i] * p, effect, p) + a[i] * half_square;
  }
  double trace = 0;
  double squares = 0;
  for (Index i = 0; i < count; ++i) {
    trace += gram_[i * count + i] + 2 * a[i] * b[i];
    for (Index j = 0; j < i; ++j) {
      const double product = gram_[i * count + j] + a[i] * b[j] + b[i] * a[j];
      squares += product * product;
    }
  }
  if (count < 2 || !std::isnormal(trace)) return 0;
  const auto n = static_cast<double>(count);
  return 2 * std::sqrt(squares * n / (n - 1)) / trace;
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
