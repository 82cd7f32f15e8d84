#include "linalg/lanczos.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "linalg/dense_algebra.hpp"
#include "linalg/small_products.hpp"
#include "support/random.hpp"

namespace kendall_ext {
namespace {

/// An orthonormal Krylov basis, kept orthogonal to some known vectors, and the matrix in it.
class Krylov {
 public:
  Krylov(MatrixView matrix, const double* known, Index n_known, Runner& runner)
      : matrix_(matrix),
        n_(matrix.rows),
        n_known_(n_known),
        basis_(known, known + n_known * n_),
        next_(n_),
        runner_(runner) {
    RandomStream random(0, n_known);
    std::ranges::generate(next_, [&] { return random.uniform() - 0.5; });
    orthogonalize();
  }

  [[nodiscard]] Index size() const { return std::ssize(diagonal); }
  [[nodiscard]] double remainder() const { return length(next_.data(), n_); }
  [[nodiscard]] const double* basis() const { return &basis_[n_known_ * n_]; }

  /// Adds a vector, unless the basis already spans an invariant subspace.
  bool grow() {
    runner_.checkpoint();
    const double norm = remainder();
    if (!(norm > (size() > 0 ? 1e-12 * diagonal[0] : 0))) return false;
    if (size() > 0) beside.push_back(norm);
    rescale(1 / norm, n_, next_.data());
    basis_.insert(basis_.end(), next_.begin(), next_.end());
    const double* v = &basis_[basis_.size() - n_];
    runner_.parallel_ranges(n_, 10 * static_cast<double>(n_), [&](Index begin, Index end) {
      for (Index i = begin; i < end; ++i) next_[i] = inner(matrix_.data + i * n_, v, n_);
    });
    diagonal.push_back(inner(v, next_.data(), n_));
    orthogonalize();
    return true;
  }

  std::vector<double> diagonal;
  std::vector<double> beside;

 private:
  void orthogonalize() {
    for (int pass = 0; pass < 2; ++pass) {
      for (Index at = std::ssize(basis_) - n_; at >= 0; at -= n_) {
        remove_along(&basis_[at], n_, next_.data());
      }
    }
  }

  MatrixView matrix_;
  Index n_;
  Index n_known_;
  std::vector<double> basis_;
  std::vector<double> next_;
  Runner& runner_;
};

}  // namespace

bool lanczos(MatrixView symmetric, Index count, double* values, double* vectors, Runner& runner) {
  const Index n = symmetric.rows;
  Krylov space(symmetric, nullptr, 0, runner);
  std::vector<double> weights;
  for (bool converged = false; !converged;) {
    const Index goal = std::max(2 * count + 16, space.size() * 3 / 2);
    if (goal > n / 3) return false;
    while (space.size() < goal) {
      if (!space.grow()) return false;
    }
    weights.resize(count * goal);
    tridiagonal_eigenpairs(space.diagonal, space.beside, count, values, weights.data());
    converged = true;
    for (Index j = 0; j < count; ++j) {  // This product is the norm of the pair's residual.
      converged &= std::abs(space.remainder() * weights[(j + 1) * goal - 1]) < 1e-13 * values[0];
    }
  }
  DenseAlgebra({}, runner)
      .multiply({weights.data(), count, space.size()}, {space.basis(), space.size(), n}, vectors);

  // One starting vector sees one copy of a repeated eigenvalue. Another copy would stand out from
  // the rest of the spectrum, where a new start finds it long before it would converge.
  Krylov rest(symmetric, vectors, count, runner);
  while (rest.size() < space.size() / 2 && rest.grow()) continue;
  if (rest.size() == 0) return false;
  double largest = 0;
  tridiagonal_eigenpairs(rest.diagonal, rest.beside, 1, &largest, weights.data());
  return largest <= values[count - 1];
}

}  // namespace kendall_ext
