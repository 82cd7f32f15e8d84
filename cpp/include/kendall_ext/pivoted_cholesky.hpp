#pragma once
#include <cstdint>
#include <memory>
#include <span>

#include "kendall_ext/kernels.hpp"

namespace kendall_ext {

struct PivotOptions {
  Index max_rank = 1000;  ///< Room for this many rows is reserved, and touched only once used.
  std::uint64_t seed = 0;
  /// How much each shape's residual counts. Empty means 1 for all.
  std::span<const double> weights = {};
};

/// A low-rank factor F of a kernel matrix, K ≈ FᵀF, which never forms K and grows on demand.
///
/// Column i of F holds the coordinates of shape i in the span of some shapes, the pivots. Its
/// residual is its squared distance from that span in the kernel's space. Each pivot is drawn with
/// a probability proportional to its weighted residual (randomly pivoted Cholesky), so the rank
/// goes neither to dense clusters, as with uniform draws, nor to outliers, as with greedy ones.
/// Rank r costs n·r kernel values, n·r² operations and 8·n·r bytes.
class PivotedCholesky {
 public:
  /// Starts at rank 0. The shapes are copied.
  /// @param kernel as returned by fit_kernel.
  PivotedCholesky(ShapesView shapes, const Kernel& kernel, const PivotOptions& options = {},
                  const Execution& execution = {});
  PivotedCholesky(PivotedCholesky&&) noexcept;
  PivotedCholesky& operator=(PivotedCholesky&&) noexcept;
  ~PivotedCholesky();

  /// Adds blocks of pivots until the weighted residuals average at most `tolerance`, only rounding
  /// is left, or there are `rank` or max_rank of them. Earlier rows of F stay as they are.
  /// After a cancelled call the factor is still valid.
  void grow(Index rank, double tolerance = 0, const Execution& execution = {});

  /// F, row-major (rank, n). Its columns at the pivots are an upper triangle U, up to rounding, and
  /// any shape x has the coordinates U⁻ᵀ·kernel(pivots, x).
  [[nodiscard]] MatrixView factor() const;

  [[nodiscard]] std::span<const Index> pivots() const;

  /// The diagonal of K − FᵀF, with 0 for what is only rounding.
  [[nodiscard]] std::span<const double> residuals() const;

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace kendall_ext
