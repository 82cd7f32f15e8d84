#include "svm/free_set.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace kendall_ext {

double FreeSet::cost(Index count) {
  const auto n = static_cast<double>(count);
  return n * n * n / 16 + 8 * n * n + 200 * n;
}

FreeSet::FreeSet(std::vector<Index> free, Buffer kernel, double precision, Runner& runner)
    : free_(std::move(free)),
      n_(std::ssize(free_)),
      factor_(std::move(kernel)),
      removed_(n_),
      runner_(runner) {
  // Independent errors move the eigenvalues by about their size times √n.
  const double least = std::max(1e-11, precision * std::sqrt(static_cast<double>(n_)));
  std::vector<const double*> above(n_);
  std::vector<double> weights(n_);
  for (Index j = 0; j < n_; ++j) {
    if (j % 64 == 63) runner_.checkpoint();
    double* r = row(j);
    // With the ridge, a singular K gives long steps along its null space, which end on a bound.
    const double ridge = least * r[j];
    for (Index i = 0; i < j; ++i) {
      above[i] = row(i) + j;
      weights[i] = -row(i)[j];
    }
    simd::routines().add_rows(above.data(), weights.data(), j, n_ - j, r + j);
    if (!(r[j] + ridge > 0.1 * ridge)) {  // Rounding has made K indefinite: hold this one fixed.
      std::fill(r + j, r + n_, 0.0);
      remove(j);
      continue;
    }
    r[j] = std::sqrt(r[j] + ridge);
    const double inverse = 1 / r[j];
    for (Index c = j + 1; c < n_; ++c) r[c] *= inverse;
  }
}

/// x ← (RᵀR)⁻¹x, with zeros for removed variables.
void FreeSet::solve(std::vector<double>& x) const {
  const simd::Routines& simd = simd::routines();
  for (Index j = 0; j < n_; ++j) {
    x[j] = removed_[j] ? 0 : x[j] / row(j)[j];
    const double* rest = row(j) + j + 1;
    const double weight = -x[j];
    if (weight != 0) simd.add_rows(&rest, &weight, 1, n_ - j - 1, x.data() + j + 1);
  }
  for (Index j = n_ - 1; j >= 0; --j) {
    if (removed_[j]) continue;
    x[j] = (x[j] - simd.dot(row(j) + j + 1, x.data() + j + 1, n_ - j - 1)) / row(j)[j];
  }
}

/// Deletes variable p from the factor, by rotating its row into those below.
void FreeSet::remove(Index p) {
  removed_[p] = 1;
  double* __restrict spill = row(p);
  for (Index j = p + 1; j < n_; ++j) {
    if (removed_[j] || spill[j] == 0) continue;
    double* __restrict r = row(j);
    const double inverse = 1 / std::sqrt(r[j] * r[j] + spill[j] * spill[j]);
    const double c = r[j] * inverse;
    const double s = spill[j] * inverse;
    for (Index i = j; i < n_; ++i) {
      const double old = r[i];
      r[i] = c * old + s * spill[i];
      spill[i] = c * spill[i] - s * old;
    }
  }
}

std::vector<double> FreeSet::improve(const Variables& variables, double& credit) {
  std::vector<double> beta(n_);
  std::vector<double> slope(n_);
  for (Index f = 0; f < n_; ++f) {
    beta[f] = variables.beta[free_[f]];
    slope[f] = variables.gradient[free_[f]] + variables.up[free_[f]];
  }
  const auto sum = [](const std::vector<double>& x) {
    return std::accumulate(x.begin(), x.end(), 0.0);
  };
  for (auto left = std::ranges::count(removed_, 0); left >= 2 && credit > 0; --left) {
    runner_.checkpoint();
    credit -= static_cast<double>(n_ * n_ + 150 * n_);
    // The step K⁻¹(slope − λ·1), with the λ that makes it sum to 0. λ is taken out of the slope
    // before solving, and what rounding leaves of the sum is taken out after.
    std::vector<double> unit(n_, 1.0);
    solve(unit);
    const double lambda = simd::routines().dot(unit.data(), slope.data(), n_) / sum(unit);
    for (double& value : slope) value -= lambda;
    std::vector<double> step = slope;
    solve(step);
    const double excess = sum(step) / static_cast<double>(left);
    if (!std::isfinite(excess)) break;

    double length = 1;
    Index blocked = -1;
    const auto limit = [&](Index f) {
      return step[f] > 0 ? variables.ceiling(free_[f]) : variables.floor(free_[f]);
    };
    for (Index f = 0; f < n_; ++f) {
      if (removed_[f]) continue;
      step[f] -= excess;
      if (std::abs(step[f]) * length <= std::abs(limit(f) - beta[f])) continue;
      length = (limit(f) - beta[f]) / step[f];
      blocked = f;
    }
    for (Index f = 0; f < n_; ++f) {
      beta[f] = std::clamp(beta[f] + length * step[f], variables.floor(free_[f]),
                           variables.ceiling(free_[f]));
      slope[f] *= 1 - length;
    }
    if (blocked < 0) break;
    beta[blocked] = limit(blocked);
    remove(blocked);
  }
  return beta;
}

}  // namespace kendall_ext
