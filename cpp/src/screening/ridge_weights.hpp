#pragma once
#include "kendall_ext/views.hpp"

namespace kendall_ext {

/// A matrix A whose rows are centred predictors, scaled so that AᵀA is their covariance.
struct Predictors {
  const double* data;
  Index rows;
  Index columns;
  Index row_step;
  Index n_samples;  ///< The rows that are not mere padding.
  Index dimension;  ///< Of the space in which the rows can vary.
};

/// The weights −A(AᵀA + λI)⁻¹·mean, by which ridge regression combines the rows' centred responses
/// to predict where the predictors are 0. λ follows from how well the rows determine AᵀA.
void ridge_weights(const Predictors& a, const double* mean, double* weights);

}  // namespace kendall_ext
