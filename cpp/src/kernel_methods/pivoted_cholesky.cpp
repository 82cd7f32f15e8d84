#include "kendall_ext/pivoted_cholesky.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "kernels/formula.hpp"
#include "linalg/dense_algebra.hpp"
#include "linalg/small_products.hpp"
#include "support/checks.hpp"
#include "support/random.hpp"

// Pivots are proposed a block at a time and thinned by rejection. That draws them just as the
// one-by-one method would, but leaves the work to matrix products.

namespace kendall_ext {
namespace {

using Values = std::vector<double>;

constexpr double kRounding = 1e-12;  // A residual below this share of kernel(x, x) has few digits.
// A block is a quarter of the rank so far, which bounds how far the last one overshoots.
constexpr Index kRankPerProposal = 4;
constexpr Index kFewestProposals = 32;
constexpr Index kMostProposals = 128;  // Enough to hide the cost of reading the earlier rows.
constexpr Index kStrip = 192;          // Shapes in a task: whole tiles and whole product strips.
constexpr Index kTriangleRows = 16;    // Rows of a triangle that are multiplied as one rectangle.

/// New pivots, and what turns kernel values against them into new rows of the factor.
struct PivotBlock {
  std::vector<Index> shapes;
  Values coordinates;  ///< (size, rank so far)
  Values inverse;      ///< (size, size): that of the Cholesky factor of their residual matrix.
};

/// The inverse of a row-major lower triangle.
Values inverse_of_triangle(const Values& lower, Index size) {
  Values inverse(size * size);
  for (Index i = 0; i < size; ++i) {
    double* row = &inverse[i * size];
    row[i] = 1;
    for (Index j = 0; j < i; ++j) add_scaled(-lower[i * size + j], &inverse[j * size], j + 1, row);
    rescale(1 / lower[i * size + i], i + 1, row);
  }
  return inverse;
}

}  // namespace

struct PivotedCholesky::Impl {
  Impl(ShapesView shapes, const Kernel& kernel, const PivotOptions& options, Runner& runner)
      : formula(kernel_formula(kernel)),
        records(shapes, "X", formula.equivalence, runner),
        panels(records, runner),
        n(shapes.n),
        max_rank(std::min(options.max_rank, n)),
        weights(options.weights.begin(), options.weights.end()),
        random(options.seed, 0),
        factor(max_rank * n),
        residuals(n) {
    weights.resize(n, 1);
    for (Index i = 0; i < n; ++i) residuals[i] = self_kernel(formula, records, i);
  }

  [[nodiscard]] Index rank() const { return std::ssize(pivots); }

  [[nodiscard]] double unless_rounding(double residual, Index i) const {
    return residual > kRounding * self_kernel(formula, records, i) ? residual : 0;
  }

  [[nodiscard]] std::vector<const double*> records_of(std::span<const Index> shapes) const {
    std::vector<const double*> rows;
    for (const Index i : shapes) rows.push_back(records[i]);
    return rows;
  }

  /// Writes the (rows.size(), end − begin) kernel values.
  void kernel_values(std::span<const double* const> rows, const Panels& columns, Index begin,
                     Index end, double* out) const {
    std::vector<double*> outs(rows.size());
    for (Index r = 0; r < std::ssize(rows); ++r) outs[r] = out + r * (end - begin);
    for (Index r = 0; r < std::ssize(rows); r += kTileRows) {
      const Index count = std::min(kTileRows, std::ssize(rows) - r);
      columns.tile(formula, rows.subspan(r, count), begin, end, &outs[r]);
    }
  }

  /// The (shapes.size(), rank) transpose of some columns of the factor.
  [[nodiscard]] Values coordinates_of(std::span<const Index> shapes) const {
    Values coordinates(shapes.size() * rank());
    for (Index j = 0; j < rank(); ++j) {
      for (Index s = 0; s < std::ssize(shapes); ++s)
        coordinates[s * rank() + j] = factor[j * n + shapes[s]];
    }
    return coordinates;
  }

  /// The rows and columns of K − FᵀF for some shapes.
  [[nodiscard]] Values residual_matrix(std::span<const Index> shapes, Runner& runner) const {
    const Index size = std::ssize(shapes);
    Values matrix(size * size);
    kernel_values(records_of(shapes), Panels(records, shapes, runner), 0, size, matrix.data());
    if (rank() == 0) return matrix;
    const Values coordinates = coordinates_of(shapes);
    const MatrixView view{coordinates.data(), size, rank()};
    Values explained(size * size);
    DenseAlgebra({}, runner).multiply(view, view.transpose(), explained.data());
    add_scaled(-1, explained.data(), size * size, matrix.data());
    return matrix;
  }

  /// Accepts each proposal with the share of its residual that those accepted before it leave.
  [[nodiscard]] PivotBlock thin(std::span<const Index> proposals, Index most, Runner& runner) {
    const Index size = std::ssize(proposals);
    Values matrix = residual_matrix(proposals, runner);
    // The running residuals carry rounding, and a shape that has only that must not come up again.
    for (Index p = 0; p < size; ++p)
      residuals[proposals[p]] = unless_rounding(matrix[p * size + p], proposals[p]);
    std::vector<Index> accepted;
    for (Index p = 0; p < size && std::ssize(accepted) < most; ++p) {
      double* row = &matrix[p * size];
      const double left = unless_rounding(row[p], proposals[p]);
      if (left <= random.uniform() * residuals[proposals[p]]) continue;
      accepted.push_back(p);
      rescale(1 / std::sqrt(left), size - p, row + p);
      for (Index q = p + 1; q < size; ++q)
        add_scaled(-row[q], row + q, size - q, &matrix[q * size + q]);
    }
    const Index count = std::ssize(accepted);
    PivotBlock block;
    Values lower(count * count);
    for (Index i = 0; i < count; ++i) {
      block.shapes.push_back(proposals[accepted[i]]);
      for (Index j = 0; j <= i; ++j)
        lower[i * count + j] = matrix[accepted[j] * size + accepted[i]];
    }
    block.coordinates = coordinates_of(block.shapes);
    block.inverse = inverse_of_triangle(lower, count);
    return block;
  }

  void append(const PivotBlock& block, Runner& runner) {
    const Index size = std::ssize(block.shapes);
    const std::vector<const double*> rows = records_of(block.shapes);
    const auto product = simd::routines().product;
    Values updated = residuals;  // Kept only once the whole block is done.
    const double flops = static_cast<double>(size * kStrip) *
                         (panels.flops() + static_cast<double>(2 * rank() + size));
    runner.parallel_for(ceil_div(n, kStrip), flops, [&](Index strip, int) {
      const Index begin = strip * kStrip;
      const Index width = std::min(kStrip, n - begin);
      Buffer values(size * width);
      kernel_values(rows, panels, begin, begin + width, values.data());
      if (rank() > 0) {
        Buffer explained(size * width);
        product({size, rank(), width, block.coordinates.data(), rank(), 1, &factor[begin], n, 1,
                 explained.data(), width});
        add_scaled(-1, explained.data(), size * width, values.data());
      }
      double* out = &factor[rank() * n + begin];
      for (Index top = 0; top < size; top += kTriangleRows) {
        const Index end = std::min(size, top + kTriangleRows);
        product({end - top, end, width, &block.inverse[top * size], size, 1, values.data(), width,
                 1, out + top * n, n});
      }
      for (Index r = 0; r < size; ++r, out += n) {
        for (Index i = 0; i < width; ++i) updated[begin + i] -= out[i] * out[i];
      }
      for (Index i = begin; i < begin + width; ++i) updated[i] = unless_rounding(updated[i], i);
    });
    residuals.swap(updated);
    for (const Index i : block.shapes) residuals[i] = 0;
    pivots.insert(pivots.end(), block.shapes.begin(), block.shapes.end());
  }

  Formula formula;
  Records records;
  Panels panels;
  Index n;
  Index max_rank;
  Values weights;
  RandomStream random;
  Buffer factor;
  Values residuals;
  std::vector<Index> pivots;
};

PivotedCholesky::PivotedCholesky(ShapesView shapes, const Kernel& kernel,
                                 const PivotOptions& options, const Execution& execution) {
  check_kernel(kernel);
  check_weights(options.weights, shapes.n, "weights");
  if (options.max_rank < 1) fail("max_rank must be at least 1, got ", options.max_rank, ".");
  Runner runner(execution);
  impl_ = std::make_unique<Impl>(shapes, kernel, options, runner);
}

PivotedCholesky::PivotedCholesky(PivotedCholesky&&) noexcept = default;
PivotedCholesky& PivotedCholesky::operator=(PivotedCholesky&&) noexcept = default;
PivotedCholesky::~PivotedCholesky() = default;

void PivotedCholesky::grow(Index rank, double tolerance, const Execution& execution) {
  check_non_negative(tolerance, "tolerance");
  Impl& self = *impl_;
  Runner runner(execution);
  rank = std::min(rank, self.max_rank);
  const auto work = [](Index r) { return static_cast<double>(r * r); };
  const double all_work = work(rank) - work(self.rank());
  Values sums(self.n);
  while (self.rank() < rank) {
    std::ranges::transform(self.residuals, self.weights, sums.begin(), std::multiplies());
    std::partial_sum(sums.begin(), sums.end(), sums.begin());
    if (sums.back() <= tolerance * static_cast<double>(self.n)) return;
    const Index before = self.rank();
    std::vector<Index> proposals(
        std::clamp(before / kRankPerProposal, kFewestProposals, kMostProposals));
    for (Index& shape : proposals) {
      const double point = (1 - self.random.uniform()) * sums.back();
      shape = std::ranges::lower_bound(sums, point) - sums.begin();
    }
    const PivotBlock block = self.thin(proposals, rank - before, runner);
    if (!block.shapes.empty()) self.append(block, runner);
    runner.advance((work(self.rank()) - work(before)) / all_work);
    runner.checkpoint();
  }
}

MatrixView PivotedCholesky::factor() const {
  return {impl_->factor.data(), impl_->rank(), impl_->n};
}

std::span<const Index> PivotedCholesky::pivots() const { return impl_->pivots; }

std::span<const double> PivotedCholesky::residuals() const { return impl_->residuals; }

}  // namespace kendall_ext
