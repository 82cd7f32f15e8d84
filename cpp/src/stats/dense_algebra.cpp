#include "stats/dense_algebra.hpp"

#include <Eigen/Eigenvalues>
#include <algorithm>
#include <array>
#include <stdexcept>

#include "simd/routines.hpp"

namespace kendall_ext {
namespace {

// Below these sizes a call to outside routines costs more than it saves.
constexpr double kLargeProduct = 1e6;
constexpr Index kLargeEigenproblem = 32;

/// out = a·b for row-major (rows, depth) and (depth, columns), in blocks of b that fit in cache.
void blocked_product(const double* a, const double* b, Index rows, Index depth, Index columns,
                     double* out, Runner& runner) {
  constexpr Index kBlock = 64;
  const auto flops = static_cast<double>(depth * columns);
  runner.parallel_for(ceil_div(rows, kBlock), kBlock * flops, [&](Index block, int) {
    const Index begin = block * kBlock;
    const Index end = std::min(rows, begin + kBlock);
    std::fill(out + begin * columns, out + end * columns, 0.0);
    std::array<const double*, kBlock> starts{};
    for (Index first = 0; first < depth; first += kBlock) {
      const Index count = std::min(kBlock, depth - first);
      for (Index left = 0; left < columns; left += kBlock) {
        for (Index r = 0; r < count; ++r) starts[r] = b + (first + r) * columns + left;
        for (Index i = begin; i < end; ++i) {
          simd::routines().add_rows(starts.data(), a + i * depth + first, count,
                                    std::min(kBlock, columns - left), out + i * columns + left);
        }
      }
      runner.checkpoint();
    }
  });
}

void leading_eigenpairs(MatrixView symmetric, Index count, double* values, double* vectors) {
  const Index size = symmetric.rows;
  const Eigen::MatrixXd matrix = Eigen::Map<const Eigen::MatrixXd>(symmetric.data, size, size);
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(matrix);
  if (solver.info() != Eigen::Success) throw std::runtime_error("The eigensolver failed.");
  for (Index j = 0; j < count; ++j) {
    values[j] = solver.eigenvalues()[size - 1 - j];
    std::copy_n(solver.eigenvectors().data() + (size - 1 - j) * size, size, vectors + j * size);
  }
}

}  // namespace

void DenseAlgebra::multiply(MatrixView a, MatrixView b, double* out) const {
  const Index rows = a.transposed ? a.columns : a.rows;
  const Index depth = a.transposed ? a.rows : a.columns;
  const Index columns = b.transposed ? b.rows : b.columns;
  if (outside_.multiply &&
      static_cast<double>(rows * depth) * static_cast<double>(columns) > kLargeProduct) {
    outside_.multiply(a, b, out);
    return;
  }
  const Buffer left = a.transposed ? transposed_copy(a.data, a.rows, a.columns) : Buffer();
  const Buffer right = b.transposed ? transposed_copy(b.data, b.rows, b.columns) : Buffer();
  blocked_product(a.transposed ? left.data() : a.data, b.transposed ? right.data() : b.data, rows,
                  depth, columns, out, runner_);
}

GramSpectrum DenseAlgebra::gram_spectrum(MatrixView a, Index count) const {
  const bool of_rows = a.rows < a.columns;
  const Index size = std::min(a.rows, a.columns);
  require_memory(32.0 * static_cast<double>(size * size), "The eigenproblem");
  Buffer gram(size * size);
  multiply(of_rows ? a : a.transpose(), of_rows ? a.transpose() : a, gram.data());
  GramSpectrum spectrum{of_rows, std::vector<double>(count), std::vector<double>(count * size)};
  const MatrixView symmetric{gram.data(), size, size};
  if (outside_.eigen && size > kLargeEigenproblem) {
    outside_.eigen(symmetric, count, spectrum.values.data(), spectrum.vectors.data());
  } else {
    leading_eigenpairs(symmetric, count, spectrum.values.data(), spectrum.vectors.data());
  }
  return spectrum;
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
