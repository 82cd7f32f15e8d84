#include "stats/non_negative.hpp"

#include <Eigen/Cholesky>

namespace kendall_ext {

Eigen::VectorXd non_negative_solution(Eigen::MatrixXd gram, const Eigen::VectorXd& b) {
  using Eigen::Index;
  using Vector = Eigen::VectorXd;
  constexpr double kRidge = 1e-10;  // With few landmarks, several terms are the same.
  const Index size = b.size();
  gram.diagonal().array() += kRidge * gram.diagonal().maxCoeff();
  Vector x = Vector::Zero(size);
  Vector used = Vector::Zero(size);
  for (Index round = 0; round < 3 * size; ++round) {
    Index best = 0;
    const Vector gains = (b - gram * x).cwiseProduct(Vector::Ones(size) - used);
    if (!(gains.maxCoeff(&best) > kRidge * b.maxCoeff())) break;
    used[best] = 1;
    for (Index blocked = best; blocked >= 0;) {
      Eigen::MatrixXd part = used.asDiagonal() * gram * used.asDiagonal();
      part.diagonal() = gram.diagonal();
      const Vector target = part.llt().solve(b.cwiseProduct(used));
      double step = 1;
      blocked = -1;
      for (Index j = 0; j < size; ++j) {
        if (used[j] > 0 && target[j] < 0 && x[j] / (x[j] - target[j]) < step) {
          step = x[j] / (x[j] - target[j]);
          blocked = j;
        }
      }
      x = (x + step * (target - x)).cwiseMax(0);
      if (blocked >= 0) x[blocked] = used[blocked] = 0;
    }
  }
  return x;
}

}  // namespace kendall_ext
