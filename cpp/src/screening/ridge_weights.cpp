#include "screening/ridge_weights.hpp"

#include <algorithm>
#include <cmath>

#include "linalg/small_products.hpp"
#include "support/memory.hpp"
#include "support/scratch.hpp"

namespace kendall_ext {
namespace {

// The bounds of λ, in units of the rows' mean squared distance from 0 over their number. The best
// values for real hands, wings, fish, leaves and skulls lay between them.
constexpr double kLeastRidge = 0.2;
constexpr double kMostRidge = 3;
constexpr double kRounding = 1e-14;  ///< A squared distance between preshapes that is no distance.
constexpr Index kGramBlock = 24;     ///< Whole strips of simd's product.

/// The λ of the oracle approximating shrinkage estimate of a covariance S (Chen et al. 2010), which
/// is large where the predictors look like noise.
double choose_ridge(const Predictors& a, double trace, double trace_of_square, double offset) {
  const auto n = static_cast<double>(a.n_samples);
  const auto p = static_cast<double>(std::max<Index>(a.dimension, 1));
  const double unit = (trace + offset + kRounding) / n;
  const double error = trace_of_square + trace * trace;
  const double rest = (n + 1) * (trace_of_square - trace * trace / p) - error;
  if (!(rest > 0)) return kMostRidge * unit;
  return std::clamp(error / rest * trace / p, kLeastRidge * unit, kMostRidge * unit);
}

/// Solves a small positive definite system by Cholesky's method, in place and without allocating.
/// @param system row-major (size, step): the upper triangle, and the right side in column `size`.
/// The step is in whole vectors, and the other entries are finite.
void solve(double* system, Index size, Index step, double* x) {
  Scratch<const double*> above(size);
  for (Index j = 0; j < size; ++j) {
    const Index left = j / simd::kMaxLanes * simd::kMaxLanes;
    double* row = system + j * step;
    for (Index i = 0; i < j; ++i) {
      above[i] = system + i * step + left;
      x[i] = -system[i * step + j];
    }
    if (j > 0) simd::routines().add_rows(above.data(), x, j, step - left, row + left);
    std::fill(row + left, row + j, 0);
    rescale(1 / std::sqrt(row[j]), size + 1 - j, row + j);
  }
  for (Index j = 0; j < size; ++j) x[j] = system[j * step + size];
  for (Index j = size - 1; j >= 0; --j) {
    const double value = x[j] /= system[j * step + j];
    for (Index i = 0; i < j; ++i) x[i] -= system[i * step + j] * value;
  }
}

}  // namespace

void ridge_weights(const Predictors& a, const double* mean, double* weights) {
  // A(AᵀA + λI)⁻¹ = (AAᵀ + λI)⁻¹A, so the smaller system will do.
  const bool of_rows = a.rows <= a.columns;
  const Index size = of_rows ? a.rows : a.columns;
  const Index depth = of_rows ? a.columns : a.rows;
  const Index across = of_rows ? a.row_step : 1;
  const Index along = of_rows ? 1 : a.row_step;
  const Index step = round_up(size + 1, simd::kMaxLanes);
  Buffer system = Buffer::scratch(size * step);
  std::fill_n(system.data(), size * step, 0);
  // Only the upper triangle is needed. The first block is the narrowest, as it has the fewest rows.
  for (Index right = size; right > 0; right -= kGramBlock) {
    const Index left = std::max<Index>(right - kGramBlock, 0);
    simd::routines().product({right, depth, right - left, a.data, across, along,
                              a.data + left * across, along, across, &system[left], step});
  }
  double trace = 0;
  double squares = 0;
  for (Index i = 0; i < size; ++i) {
    const double* diagonal = &system[i * step + i];
    trace += *diagonal;
    squares += 2 * inner(diagonal, diagonal, size - i) - *diagonal * *diagonal;
  }
  const double ridge = choose_ridge(a, trace, squares, inner(mean, mean, a.columns));

  const auto apply = [&](const double* x) {
    for (Index i = 0; i < a.rows; ++i) weights[i] = -inner(a.data + i * a.row_step, x, a.columns);
  };
  if (of_rows) apply(mean);
  for (Index i = 0; i < size; ++i) {
    system[i * step + i] += ridge;
    system[i * step + size] = of_rows ? weights[i] : mean[i];
  }
  Scratch<double> x(size);
  solve(system.data(), size, step, of_rows ? weights : x.data());
  if (!of_rows) apply(x.data());
}

}  // namespace kendall_ext
