#include "screening/ridge_weights.hpp"

#include <Eigen/Cholesky>
#include <algorithm>

#include "linalg/small_products.hpp"

namespace kendall_ext {
namespace {

using Matrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

// The bounds of λ, in units of the rows' mean squared distance from 0 over their number. The best
// values for real hands, wings, fish, leaves and skulls lay between them.
constexpr double kLeastRidge = 0.2;
constexpr double kMostRidge = 3;
constexpr double kRounding = 1e-14;  ///< A squared distance between preshapes that is no distance.
constexpr Index kGramBlock = 24;     ///< Whole strips of simd's product.

/// The λ of the oracle approximating shrinkage estimate of a covariance S (Chen et al. 2010), which
/// is large where the predictors look like noise.
double choose_ridge(const Predictors& a, double trace, double trace_of_square, double offset) {
  const auto n = static_cast<double>(a.rows);
  const auto p = static_cast<double>(std::max<Index>(a.dimension, 1));
  const double unit = (trace + offset + kRounding) / n;
  const double error = trace_of_square + trace * trace;
  const double rest = (n + 1) * (trace_of_square - trace * trace / p) - error;
  if (!(rest > 0)) return kMostRidge * unit;
  return std::clamp(error / rest * trace / p, kLeastRidge * unit, kMostRidge * unit);
}

}  // namespace

void ridge_weights(const Predictors& a, const double* mean, std::vector<double>& gram,
                   double* weights) {
  // A(AᵀA + λI)⁻¹ = (AAᵀ + λI)⁻¹A, so the smaller system will do.
  const bool of_rows = a.rows <= a.columns;
  const Index size = of_rows ? a.rows : a.columns;
  const Index depth = of_rows ? a.columns : a.rows;
  const Index across = of_rows ? a.row_step : 1;
  const Index along = of_rows ? 1 : a.row_step;
  gram.resize(size * size);
  for (Index left = 0; left < size; left += kGramBlock) {  // Only the lower triangle is needed.
    const double* block = a.data + left * across;
    simd::routines().product({size - left, depth, std::min(kGramBlock, size - left), block, across,
                              along, block, along, across, &gram[left * size + left], size});
  }
  Eigen::Map<Matrix> system(gram.data(), size, size);
  double squares = system.diagonal().squaredNorm();
  for (Index i = 1; i < size; ++i) squares += 2 * inner(&gram[i * size], &gram[i * size], i);
  system.diagonal().array() +=
      choose_ridge(a, system.trace(), squares, inner(mean, mean, a.columns));

  const auto apply = [&](const double* x) {
    for (Index i = 0; i < a.rows; ++i) weights[i] = -inner(a.data + i * a.row_step, x, a.columns);
  };
  if (of_rows) apply(mean);
  const Eigen::VectorXd x =
      system.llt().solve(Eigen::Map<const Eigen::VectorXd>(of_rows ? weights : mean, size));
  if (of_rows) {
    std::copy_n(x.data(), size, weights);
  } else {
    apply(x.data());
  }
}

}  // namespace kendall_ext
