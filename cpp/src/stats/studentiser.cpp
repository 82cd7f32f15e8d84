#include "stats/studentiser.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "linalg/small_products.hpp"

// H projects onto the tested subspace and G onto the nuisance, and M = I − G gives the residuals.

namespace kendall_ext {
namespace {

using Values = std::vector<double>;

// An effect that rests on single rows, as that of a group of one does, cannot be told from those
// rows' own spread. Below this share of the sum of squares' variance, spreads are taken as equal.
constexpr double kLeastInformation = 0.05;
constexpr double kFittedExactly = 1e-8;  // A row with less than this of Mᵢᵢ has no residual.

double dot(const Values& a, const Values& b) { return inner(a.data(), b.data(), std::ssize(a)); }

/// A·diag(weights)·Bᵀ
Values weighted_products(MatrixView a, const Values& weights, MatrixView b,
                         const DenseAlgebra& algebra) {
  const Index n = a.columns;
  Buffer scaled(a.rows * n);
  for (Index j = 0; j < a.rows; ++j) {
    for (Index i = 0; i < n; ++i) scaled[j * n + i] = a.data[j * n + i] * weights[i];
  }
  Values products(a.rows * b.rows);
  algebra.multiply({scaled.data(), a.rows, n}, b.transpose(), products.data());
  return products;
}

/// For the nuisance's basis N and D = diag(a), the P = ND − ½NDG with which D − MDM = NᵀP + PᵀN.
Buffer partner(const Basis& nuisance, const Values& a, const DenseAlgebra& algebra) {
  const Index n = nuisance.length();
  const Index r = nuisance.rank();
  const Values core = weighted_products(nuisance.matrix(), a, nuisance.matrix(), algebra);
  Buffer rows(r * n);
  algebra.multiply({core.data(), r, r}, nuisance.matrix(), rows.data());
  for (Index j = 0; j < r; ++j) {
    for (Index i = 0; i < n; ++i) rows[j * n + i] = nuisance[j][i] * a[i] - rows[j * n + i] / 2;
  }
  return rows;
}

/// The diagonal of NᵀP + PᵀN.
Values diagonal_with(const Basis& nuisance, const Buffer& partner_rows) {
  const Index n = nuisance.length();
  Values sums(n);
  for (Index j = 0; j < nuisance.rank(); ++j) {
    for (Index i = 0; i < n; ++i) sums[i] += 2 * nuisance[j][i] * partner_rows[j * n + i];
  }
  return sums;
}

/// The weights a for which Σ aᵢ‖eᵢ‖² has the mean Σ hᵢσᵢ², whatever the rows' variances σᵢ² are.
/// They solve (M∘M)a = h, here by conjugate gradients.
Values unbiased_weights(const Basis& nuisance, const Values& h, const DenseAlgebra& algebra) {
  constexpr double kTolerance = 1e-8;  // Of squares: the bias left is far below the sampling error.
  constexpr int kMostSteps = 50;       // M∘M is nearly diagonal, and about 3 are needed.
  const Index n = nuisance.length();
  Values a(n);
  Values residual = h;
  Values direction = h;
  double left = dot(h, h);
  for (int step = 0; step < kMostSteps && left > kTolerance * dot(h, h); ++step) {
    Values image = direction;
    add_scaled(-1, diagonal_with(nuisance, partner(nuisance, direction, algebra)).data(), n,
               image.data());
    const double stride = left / dot(direction, image);
    add_scaled(stride, direction.data(), n, a.data());
    add_scaled(-stride, image.data(), n, residual.data());
    const double before = std::exchange(left, dot(residual, residual));
    rescale(left / before, n, direction.data());
    add_scaled(1, residual.data(), n, direction.data());
  }
  return a;
}

/// The sum of squares less Σ aᵢwᵢ is the quadratic form of A = H − MDM in the independent errors.
/// This is Σ Aᵢⱼ²·vᵢ·vⱼ over i ≠ j, to which its variance is proportional, with the estimates
/// vᵢ = wᵢ/Mᵢᵢ of their variances. Off its diagonal, A is H + NᵀP + PᵀN.
double excess_variance(const Basis& tested, const Basis& nuisance, const Values& a, Values v,
                       const DenseAlgebra& algebra) {
  const Index n = nuisance.length();
  const Index r = nuisance.rank();
  const Values g = nuisance.leverages();
  for (Index i = 0; i < n; ++i) v[i] = 1 - g[i] > kFittedExactly ? v[i] / (1 - g[i]) : 0;
  const Buffer partner_rows = partner(nuisance, a, algebra);
  const MatrixView p{partner_rows.data(), r, n};
  const auto with = [&](MatrixView x, MatrixView y) { return weighted_products(x, v, y, algebra); };
  const Values qq = with(tested.matrix(), tested.matrix());
  const Values np = with(nuisance.matrix(), p);
  double sum = dot(qq, qq) +
               4 * dot(with(tested.matrix(), nuisance.matrix()), with(tested.matrix(), p)) +
               2 * inner(np.data(), transposed_copy(np.data(), r, r).data(), r * r) +
               2 * dot(with(nuisance.matrix(), nuisance.matrix()), with(p, p));
  const Values h = tested.leverages();
  const Values rest = diagonal_with(nuisance, partner_rows);
  for (Index i = 0; i < n; ++i) sum -= std::pow((h[i] + rest[i]) * v[i], 2);
  return sum;
}

}  // namespace

Studentiser::Studentiser(const Basis& tested, const Basis& nuisance, bool centred, const Values& w,
                         Sums unmoved, double noise, Spreads spreads, const DenseAlgebra& algebra)
    : q_(static_cast<double>(tested.rank())) {
  const auto n = static_cast<double>(tested.length());
  const auto r = static_cast<double>(nuisance.rank());
  const double lost = centred ? 1 : 0;
  const double total = std::accumulate(w.begin(), w.end(), 0.0);
  mean_square_ = total / (n - lost);
  // For centred rows, unbiased_weights are (h − shift)·slope.
  const double shift = lost * q_ / (n * (n - 1));
  slope_ = centred ? 1 / (1 - 2 / n) : 1;
  offset_ = -shift * slope_ * total;
  const Values h = tested.leverages();
  const double permuted_information = q_ - slope_ * (dot(h, h) - shift * q_);
  pooled_ = !(permuted_information > kLeastInformation * q_);
  shrinkage_ = {dot(h, h) - q_ * q_ / n, q_, slope_ * noise * total / n, spreads};
  if (r == lost) {
    observed_ = permuted(unmoved);
    return;
  }

  // Residuals have lost r degrees of freedom where they stand, but fewer once they are permuted.
  const Values a = unbiased_weights(nuisance, h, algebra);
  pooled_ = pooled_ || !(q_ - dot(a, h) > kLeastInformation * q_);
  if (pooled_) {
    observed_ = (n - r) / (n - lost) * permuted(unmoved);
    return;
  }
  const double variance = excess_variance(tested, nuisance, a, w, algebra) / permuted_information;
  observed_ = standardised(unmoved.ss, dot(a, w), q_ * total / (n - r),
                           variance * std::pow(1 - lost / n, 2));
}

double Studentiser::permuted(Sums sums) const {
  if (pooled_) return sums.ss / (q_ * mean_square_);
  return standardised(sums.ss, slope_ * sums.diagonal + offset_, q_ * mean_square_, sums.variance);
}

double Studentiser::standardised(double ss, double mean, double pooled_mean,
                                 double variance) const {
  const double excess = ss - mean + shrinkage_.ignored(mean - pooled_mean);
  const double least = kNoVariation * mean_square_ * mean_square_;
  return 1 + excess / shrinkage_.divisor(q_ * std::sqrt(std::max(variance, least)), pooled_mean);
}

}  // namespace kendall_ext
