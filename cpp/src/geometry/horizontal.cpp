#include "geometry/horizontal.hpp"

#include <algorithm>
#include <cmath>

namespace kendall_ext {
namespace {

constexpr int kMostSweeps = 40;
constexpr double kNoSpread = 1e-28;  // A plane with less holds only rounding errors.

}  // namespace

Horizontal::Horizontal(const double* base, Index rows, Index m)
    : base_(base), rows_(rows), m_(m), principal_(rows * m) {
  set_identity(m, axes_.data());
  update();
}

// One-sided Jacobi, which unlike an eigendecomposition of ZᵀZ keeps the digits of thin directions.
void Horizontal::update() {
  const Index rows = rows_;
  const Index m = m_;
  times_square(base_, axes_.data(), rows, m, principal_.data());
  bool turned = true;
  for (int sweep = 0; turned && sweep < kMostSweeps; ++sweep) {
    turned = false;
    for (Index p = 0; p < m; ++p) {
      for (Index q = p + 1; q < m; ++q) {
        double pp = 0;
        double pq = 0;
        double qq = 0;
        for (const double* row = principal_.data(); row < principal_.data() + rows * m; row += m) {
          pp += row[p] * row[p];
          pq += row[p] * row[q];
          qq += row[q] * row[q];
        }
        spread_[p] = pp;
        spread_[q] = qq;
        if (pq * pq <= 1e-30 * pp * qq || std::min(pp, qq) < 1e-60) continue;
        turned = true;
        const double gap = qq - pp;
        const double tangent =
            2 * pq / (gap + std::copysign(std::sqrt(gap * gap + 4 * pq * pq), gap));
        const double cosine = 1 / std::sqrt(1 + tangent * tangent);
        turn_columns(cosine, cosine * tangent, p, q, rows, m, principal_.data());
        turn_columns(cosine, cosine * tangent, p, q, m, m, axes_.data());
      }
    }
  }
}

bool Horizontal::turning_part(const double* v, double noise, double* turn) const {
  const Index m = m_;
  cross_product(principal_.data(), v, rows_, m, turn);
  times_square(turn, axes_.data(), m, m, turn);
  bool turns = false;
  for (Index p = 0; p < m; ++p) {
    turn[p * m + p] = 0;
    for (Index q = 0; q < p; ++q) {
      const double asymmetry = turn[p * m + q] - turn[q * m + p];
      const double spread = spread_[p] + spread_[q];
      turn[p * m + q] = spread > kNoSpread && std::abs(asymmetry) > noise ? asymmetry / spread : 0;
      turn[q * m + p] = -turn[p * m + q];
      turns = turns || turn[p * m + q] != 0;
    }
  }
  if (!turns) return false;
  Square back;
  std::copy_n(axes_.data(), m * m, back.data());
  transpose_square(m, back.data());
  times_square(turn, back.data(), m, m, back.data());
  times_square(axes_.data(), back.data(), m, m, turn);
  return true;
}

void Horizontal::remove_turning(double factor, double* v, double noise) const {
  Square turn;
  if (!turning_part(v, noise, turn.data())) return;
  rescale(-factor, m_ * m_, turn.data());
  add_times_square(base_, turn.data(), rows_, m_, v);
}

void Horizontal::project(double* v) const {
  centre(rows_, m_, v);
  remove_along(base_, rows_ * m_, v);
  remove_turning(1, v, 4e-15 * length(v, rows_ * m_));
}

std::vector<double> Horizontal::vertical_basis() const {
  const Index size = rows_ * m_;
  std::vector<double> basis(base_, base_ + size);
  const double share = 1 / std::sqrt(static_cast<double>(rows_));
  for (Index p = 0; p < m_; ++p) {
    for (Index i = 0; i < size; ++i) basis.push_back(i % m_ == p ? share : 0);
    for (Index q = 0; q < p; ++q) {
      if (spread_[p] + spread_[q] <= kNoSpread) continue;
      const double scale = 1 / std::sqrt(spread_[p] + spread_[q]);
      for (const double* row = principal_.data(); row < principal_.data() + size; row += m_) {
        for (Index c = 0; c < m_; ++c) {
          basis.push_back(scale * (row[p] * axes_[c * m_ + q] - row[q] * axes_[c * m_ + p]));
        }
      }
    }
  }
  return basis;
}

double Horizontal::thickness() const {
  double least = 1;
  for (Index p = 0; p < m_; ++p) {
    for (Index q = 0; q < p; ++q) least = std::min(least, spread_[p] + spread_[q]);
  }
  return least > kNoSpread ? std::sqrt(least) : 0;
}

double Horizontal::smooth_time(const double* velocity) const {
  constexpr double kThinnest = 1e-9;  // Thinner counts as collinear, which bounds the steps.
  std::vector<double> turned(rows_ * m_);
  times_square(velocity, axes_.data(), rows_, m_, turned.data());
  Square speeds;
  cross_product(turned.data(), turned.data(), rows_, m_, speeds.data());
  double time = 1;
  for (Index p = 0; p < m_; ++p) {
    for (Index q = 0; q < p; ++q) {
      const double room = std::sqrt(spread_[p] + spread_[q]) + kThinnest;
      const double speed = std::sqrt(speeds[p * m_ + p] + speeds[q * m_ + q]);
      if (room < time * speed) time = room / speed;
    }
  }
  return time;
}

}  // namespace kendall_ext
