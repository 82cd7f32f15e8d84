#include "linalg/dense_algebra.hpp"

#include <Eigen/Eigenvalues>
#include <algorithm>
#include <stdexcept>

#include "linalg/lanczos.hpp"
#include "simd/routines.hpp"

namespace kendall_ext {
namespace {

using Eigensolver = Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd>;

void copy_leading(const Eigensolver& solver, Index count, double* values, double* vectors) {
  if (solver.info() != Eigen::Success) throw std::runtime_error("The eigensolver failed.");
  const Index size = solver.eigenvalues().size();
  for (Index j = 0; j < count; ++j) {
    values[j] = solver.eigenvalues()[size - 1 - j];
    std::copy_n(solver.eigenvectors().data() + (size - 1 - j) * size, size, vectors + j * size);
  }
}

}  // namespace

void tridiagonal_eigenpairs(std::span<const double> diagonal, std::span<const double> beside,
                            Index count, double* values, double* vectors) {
  using Vector = Eigen::Map<const Eigen::VectorXd>;
  // The solver's tolerances assume entries of about 1.
  const double scale = std::max(std::ranges::max(diagonal), 1e-300);
  Eigensolver solver;
  solver.computeFromTridiagonal(Vector(diagonal.data(), std::ssize(diagonal)) / scale,
                                Vector(beside.data(), std::ssize(beside)) / scale);
  copy_leading(solver, count, values, vectors);
  for (Index j = 0; j < count; ++j) values[j] *= scale;
}

void DenseAlgebra::multiply(MatrixView a, MatrixView b, double* out) const {
  const Index rows = a.transposed ? a.columns : a.rows;
  const Index depth = a.transposed ? a.rows : a.columns;
  const Index columns = b.transposed ? b.rows : b.columns;
  const Index a_row = a.transposed ? 1 : a.columns;
  const Index a_column = a.transposed ? a.columns : 1;
  const Index b_row = b.transposed ? 1 : b.columns;
  const Index b_column = b.transposed ? b.columns : 1;
  const bool symmetric = a.data == b.data && a.transposed != b.transposed && rows == columns;
  const Index block = rows > 400 ? 96 : 48;
  const Index across = ceil_div(columns, block);
  const auto flops =
      static_cast<double>(2 * std::min(rows, block) * std::min(columns, block) * depth);
  runner_.parallel_for(ceil_div(rows, block) * across, flops, [&](Index task, int) {
    const Index top = task / across * block;
    const Index left = task % across * block;
    if (symmetric && left < top) return;
    const Index height = std::min(block, rows - top);
    const Index width = std::min(block, columns - left);
    simd::routines().product({height, depth, width, a.data + top * a_row, a_row, a_column,
                              b.data + left * b_column, b_row, b_column, out + top * columns + left,
                              columns});
    for (Index j = left; symmetric && left > top && j < left + width; ++j) {
      for (Index i = top; i < top + height; ++i) out[j * columns + i] = out[i * columns + j];
    }
  });
}

GramSpectrum DenseAlgebra::gram_spectrum(MatrixView a, Index count) const {
  const bool of_rows = a.rows < a.columns;
  const Index size = std::min(a.rows, a.columns);
  require_memory(32.0 * static_cast<double>(size * size), "The eigenproblem");
  Buffer gram(size * size);
  multiply(of_rows ? a : a.transpose(), of_rows ? a.transpose() : a, gram.data());
  GramSpectrum spectrum{of_rows, std::vector<double>(count), std::vector<double>(count * size)};
  const MatrixView symmetric{gram.data(), size, size};
  double* const values = spectrum.values.data();
  double* const vectors = spectrum.vectors.data();
  if (size <= 300 + 30 * count || !lanczos(symmetric, count, values, vectors, runner_)) {
    eigen(symmetric, count, values, vectors);
  }
  return spectrum;
}

void DenseAlgebra::eigen(MatrixView symmetric, Index count, double* values, double* vectors) const {
  const Index size = symmetric.rows;
  if (outside_.eigen && size > kLargeEigenproblem) {
    outside_.eigen(symmetric, count, values, vectors);
  } else {
    const Eigen::MatrixXd matrix = Eigen::Map<const Eigen::MatrixXd>(symmetric.data, size, size);
    copy_leading(Eigensolver(matrix), count, values, vectors);
  }
}

Buffer transposed_copy(const double* a, Index rows, Index columns) {
  constexpr Index kStrip = 8;
  Buffer result(rows * columns);
  for (Index first = 0; first < rows; first += kStrip) {
    const Index end = std::min(rows, first + kStrip);
    for (Index c = 0; c < columns; ++c) {
      for (Index r = first; r < end; ++r) result[c * rows + r] = a[r * columns + c];
    }
  }
  return result;
}

std::vector<const double*> row_starts(const double* a, Index rows, Index columns) {
  std::vector<const double*> starts(rows);
  for (Index r = 0; r < rows; ++r) starts[r] = a + r * columns;
  return starts;
}

}  // namespace kendall_ext
