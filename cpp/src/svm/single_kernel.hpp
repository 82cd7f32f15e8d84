#pragma once
#include <optional>
#include <span>
#include <vector>

#include "kernels/engine.hpp"
#include "simd/solver_routines.hpp"

namespace kendall_ext {

class SinglePanels;

/// The gaussian kernel of some shapes in single precision, with a bound on its error.
///
/// Plain single precision would lose D², a small difference of numbers near 1. So each preshape is
/// written in a basis whose first m vectors span the typical shape. That splits it into an (m, m)
/// matrix S, which a rotation makes triangular, and a small remainder E. With B = SᵀS′, N = EᵀE′,
///
///     ⟨ρ,ρ′⟩ = φ·φ′ + T,   T = ½⟨2B + N, N⟩ + det(B + N) − det B,
///
/// where φ holds the few invariants of S. Only differences of φ enter D², so φ is centred, and
/// every term of T has a factor N. All that is rounded is then as small as the spread of the
/// shapes.
class SingleKernel {
 public:
  using Value = float;
  using Packed = SinglePanels;

  /// The kernel of the shapes `ids`, which are then numbered from 0. It is empty for other kernels
  /// than the gaussian in 2-D and 3-D, where orientation counts, and where the error is too large.
  [[nodiscard]] static std::optional<SingleKernel> of(const Records& shapes,
                                                      std::span<const Index> ids,
                                                      const Formula& formula, Runner& runner);

  /// The value for shapes i and j is within error(i) + error(j) of the exact one.
  [[nodiscard]] double error(Index i) const { return errors_[i]; }

  /// The usual error of a value, which is far below the bound.
  [[nodiscard]] double precision() const { return precision_; }

  [[nodiscard]] static double diagonal(Index) { return 1; }
  [[nodiscard]] Index record_size() const {
    return depth_ * m_ + (m_ == 2 ? simd::kSingleExtras<2> : simd::kSingleExtras<3>);
  }

  /// The memory that one row reads for each column.
  [[nodiscard]] Index column_bytes() const { return 4 * record_size(); }

 private:
  friend class SinglePanels;

  SingleKernel(const Records& shapes, std::span<const Index> ids, const Formula& formula,
               Runner& runner);

  [[nodiscard]] const float* record(Index i) const {
    return reinterpret_cast<const float*>(records_.data()) + i * record_size();
  }

  Index depth_;  ///< The rows of E.
  Index m_;
  double rate_;  ///< gamma·log₂e
  bool allow_reflection_;
  Buffer records_;
  std::vector<double> errors_;
  double precision_ = 0;
};

/// Some shapes of a SingleKernel, which must outlive them, as the columns of a tile.
class SinglePanels {
 public:
  SinglePanels(const SingleKernel& kernel, std::span<const Index> ids, Runner& runner);

  /// The rough cost of one pair, for Runner.
  [[nodiscard]] double flops() const {
    return static_cast<double>(kernel_.depth_ * kernel_.m_ * kernel_.m_ + 80);
  }

  /// Writes columns `begin` to `end` of up to kTileRows rows. `begin` is a multiple of 16.
  void tile(std::span<const Index> rows, Index begin, Index end, float* const* out) const;

 private:
  const SingleKernel& kernel_;
  Buffer data_;
};

}  // namespace kendall_ext
