#pragma once
#include <span>
#include <vector>

#include "kernels/engine.hpp"

namespace kendall_ext {

/// Maps shapes to short vectors of floats whose Euclidean distance never exceeds that of the
/// shapes.
///
/// For the embedding distance these are projections of ρ, which holds ZZᵀ/√2 and the minors of Z.
/// For the Procrustes distances they are projections of (ZZᵀ)^½/√2, which moves no further than Z
/// does (the inequality of Araki and Yamagami). Both take two orthogonal projections, so the bound
/// holds for any shape, and the sample decides only how tight it is: first the matrix is multiplied
/// by a frame of the sample's usual columns, and then its leading principal components are kept.
class Sketch {
 public:
  /// Learns the projections from an evenly spaced sample of the shapes.
  Sketch(const Records& shapes, const Formula& formula, Runner& runner);

  /// The length of a sketch, a multiple of simd::kScanStep. The coordinates that vary most lead.
  [[nodiscard]] Index width() const { return width_; }

  /// The rough cost of one sketch, for Runner.
  [[nodiscard]] double flops() const { return static_cast<double>(2 * length_ * (width_ + 20)); }

  /// Writes the row-major (records.size(), width()) sketches.
  void operator()(std::span<const double* const> records, float* out) const;

  /// Shapes that are at most this far apart have a squared distance between their sketches that is
  /// below the result, whatever the rounding errors of either.
  [[nodiscard]] float limit(double distance) const;

 private:
  /// Writes the (length_, count rounded up to kMaxLanes) invariants.
  void invariants(std::span<const double* const> records, double* out) const;

  Index depth_;
  Index m_;
  simd::Measure measure_;
  bool root_;
  Index frame_size_;
  Index n_minors_;
  Index length_;  ///< The number of invariants.
  Index width_;
  std::vector<double> frame_;  ///< (frame_size_, depth_)
  std::vector<double> axes_;   ///< (length_, width_)
};

}  // namespace kendall_ext
