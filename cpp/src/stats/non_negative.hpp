#pragma once
#include <Eigen/Core>

namespace kendall_ext {

/// The x ≥ 0 with the least xᵀGx − 2bᵀx, by Lawson and Hanson's active-set method.
[[nodiscard]] Eigen::VectorXd non_negative_solution(Eigen::MatrixXd gram, const Eigen::VectorXd& b);

}  // namespace kendall_ext
