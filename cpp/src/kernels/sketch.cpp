#include "kernels/sketch.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "geometry/shape_space.hpp"
#include "linalg/dense_algebra.hpp"
#include "simd/search_routines.hpp"

namespace kendall_ext {
namespace {

/// Up to this many dimensions of shape space a sketch keeps them all, as unstructured noise needs.
/// Beyond, projecting would cost as much as many distances, and only the leading ones are kept.
constexpr Index kLargestWholeSketch = 128;
constexpr Index kPartialSketch = 48;
constexpr Index kSamplePerAxis = 4;
constexpr int kPowerIterations = 2;  ///< The axes need only be roughly the principal ones.

/// Single precision moves a sketch by 2e-7 at most, and the square root and the distance itself err
/// by less. A sum of squares is within 1e-5 of its value.
constexpr double kAbsoluteMargin = 2e-6;
constexpr double kRelativeMargin = 1e-4;

/// Gram and Schmidt's method, applied twice. A row that depends on the earlier ones becomes 0.
void orthonormalize(std::vector<double>& rows, Index count, Index size) {
  const std::vector<const double*> starts = row_starts(rows.data(), count, size);
  std::vector<double> parts(count);
  for (Index j = 0; j < count; ++j) {
    double* row = &rows[j * size];
    const double before = length(row, size);
    for (int pass = 0; pass < 2 && j > 0; ++pass) {
      for (Index i = 0; i < j; ++i) parts[i] = -inner(starts[i], row, size);
      simd::routines().add_rows(starts.data(), parts.data(), j, size, row);
    }
    const double after = length(row, size);
    rescale(after > 1e-10 * before && after > 1e-100 ? 1 / after : 0, size, row);
  }
}

/// Nearly the leading right singular vectors of a row-major (n, size) matrix, by subspace
/// iteration. They are the rows of the result, and orthonormal or 0.
std::vector<double> leading_axes(const double* a, Index n, Index size, Index count,
                                 Runner& runner) {
  std::vector<double> axes(count * size);
  std::vector<double> scores(count * n);
  // A fixed start of scattered numbers, from the fractional parts of an irrational's multiples.
  for (Index i = 0; i < count * n; ++i) {
    const double x = static_cast<double>(i * i) * std::numbers::phi;
    scores[i] = x - static_cast<double>(static_cast<Index>(x)) - 0.5;
  }
  const simd::Routines& simd = simd::routines();
  for (int iteration = 0; iteration < kPowerIterations; ++iteration) {
    if (iteration > 0) {
      simd.product({count, size, n, axes.data(), size, 1, a, 1, size, scores.data(), n});
    }
    simd.product({count, n, size, scores.data(), n, 1, a, size, 1, axes.data(), size});
    orthonormalize(axes, count, size);
    runner.checkpoint();
  }
  return axes;
}

/// Blocks of minors that share m − 1 rows of the frame. Beyond 3-D they hardly add to a distance.
Index count_minors(Index m, Index frame_size) {
  if (frame_size < m || m > 3) return 0;
  return m == 2 ? frame_size : m;
}

/// In the plane the embedding distance is the sine of the Riemannian one, and so a closer bound.
bool needs_root(const Formula& formula, Index m) {
  return formula.measure != simd::Measure::embedding &&
         (m != 2 || formula.equivalence.allow_reflection);
}

/// The root gives a pose's thin axes as much weight as its long one, and those vary the most.
Index frame_size(Index depth, Index m, bool root) {
  return std::min(depth, (root && m <= 3 ? 3 : 2) * m);
}

Index sketch_width(Index depth, Index m) {
  const Index dimension = std::max<Index>(ShapeSpace{depth + 1, m}.dimension(), 1);
  return dimension > kLargestWholeSketch ? kPartialSketch : round_up(dimension, simd::kScanStep);
}

}  // namespace

Sketch::Sketch(const Records& shapes, const Formula& formula, Runner& runner)
    : depth_(shapes.depth()),
      m_(shapes.m()),
      measure_(formula.measure),
      root_(needs_root(formula, m_)),
      frame_size_(frame_size(depth_, m_, root_)),
      n_minors_(root_ || formula.equivalence.allow_reflection ? 0 : count_minors(m_, frame_size_)),
      length_((frame_size_ + n_minors_) * depth_),
      width_(sketch_width(depth_, m_)) {
  const Index n = kSamplePerAxis * width_;
  std::vector<const double*> sample(n);
  for (Index i = 0; i < n; ++i) sample[i] = shapes[i * shapes.size() / n];

  std::vector<double> columns(n * m_ * depth_);
  for (Index i = 0; i < n * m_; ++i) {
    for (Index j = 0; j < depth_; ++j) columns[i * depth_ + j] = sample[i / m_][j * m_ + i % m_];
  }
  frame_ = leading_axes(columns.data(), n * m_, depth_, frame_size_, runner);

  Buffer values(length_ * n);
  invariants(sample, values.data());
  for (Index j = 0; j < length_; ++j) centre(n, 1, &values[j * n]);
  const std::vector<double> axes =
      leading_axes(transposed_copy(values.data(), length_, n).data(), n, length_, width_, runner);
  const Buffer transposed = transposed_copy(axes.data(), width_, length_);
  axes_.assign(transposed.data(), transposed.data() + length_ * width_);
}

void Sketch::invariants(std::span<const double* const> records, double* out) const {
  const Index count = std::ssize(records);
  Buffer scratch = Buffer::scratch(2 * depth_ * m_ * simd::kMaxLanes);
  simd::search_routines().invariants({depth_, m_, records.data(), count, frame_.data(), frame_size_,
                                      root_, n_minors_, scratch.data(), out,
                                      round_up(count, simd::kMaxLanes)});
}

void Sketch::operator()(std::span<const double* const> records, float* out) const {
  const Index count = std::ssize(records);
  const Index stride = round_up(count, simd::kMaxLanes);
  Buffer scratch = Buffer::scratch(stride * (length_ + width_));
  double* values = scratch.data();
  double* projected = values + stride * length_;
  invariants(records, values);
  simd::routines().product(
      {count, length_, width_, values, 1, stride, axes_.data(), width_, 1, projected, width_});
  for (Index i = 0; i < count * width_; ++i) out[i] = static_cast<float>(projected[i]);
}

float Sketch::limit(double distance) const {
  // The chord between aligned preshapes is below the arc, and above its sine.
  if (measure_ == simd::Measure::full_procrustes) {
    const double sine = distance + kAbsoluteMargin;
    if (sine >= 1) return std::numeric_limits<float>::infinity();
    distance = sine * std::sqrt(2 / (1 + std::sqrt(1 - sine * sine)));
  }
  const double reach = distance * (1 + kRelativeMargin) + kAbsoluteMargin;
  return static_cast<float>(reach * reach);
}

}  // namespace kendall_ext
