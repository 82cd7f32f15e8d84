#pragma once
#include <span>
#include <string_view>
#include <vector>

#include "geometry/preshape.hpp"
#include "linalg/small_products.hpp"
#include "support/memory.hpp"
#include "support/parallel.hpp"

namespace kendall_ext {

/// How many shapes to align at a time: it fills the widest vector and stays in cache.
inline constexpr Index kBatch = simd::kMaxLanes;

/// Operations on centred, unit-size, row-major (k, m) preshapes. Any thread may call them.
struct ShapeSpace {
  Index k;
  Index m;
  Equivalence equivalence = {};  ///< Only its reflection counts here.

  [[nodiscard]] Index size() const { return k * m; }

  /// The number of independent ways in which a shape can change.
  [[nodiscard]] Index dimension() const;

  /// The rough cost of aligning one preshape, for Runner.
  [[nodiscard]] double flops() const { return static_cast<double>((12 * k + 150 * m) * m * m); }

  /// Turns `count` consecutive preshapes to face their targets. `out` may be `preshapes`.
  /// @param target_step 0 for one target, size() for one each.
  /// @param rotations if not null, receives the (count, m, m) matrices that were applied.
  void align(const double* target, Index target_step, const double* preshapes, Index count,
             double* out, double* rotations = nullptr) const;

  /// Replaces a preshape that faces `base` by its logarithm, and returns their distance.
  double log(const double* base, double* aligned) const;

  /// Replaces a horizontal vector at `base` by its exponential.
  void exp(const double* base, double* vector) const;
};

/// The Riemannian distance between preshapes that face each other, without cancellation.
[[nodiscard]] double arc_between(const double* a, const double* b, Index size);

/// The centred preshapes of a view, one after another.
class Preshapes {
 public:
  /// @throws std::invalid_argument as Normalizer does.
  Preshapes(ShapesView shapes, std::string_view name, Equivalence equivalence, Runner& runner);

  [[nodiscard]] const ShapeSpace& space() const { return space_; }
  [[nodiscard]] Index n() const { return std::ssize(sizes_); }
  [[nodiscard]] Size centroid_size(Index i) const { return sizes_[i]; }
  double* operator[](Index i) { return &values_[i * space_.size()]; }
  const double* operator[](Index i) const { return &values_[i * space_.size()]; }

  /// Turns every preshape to face the target, a preshape that is not one of them.
  void align_to(const double* target, Runner& runner);

  /// Replaces every preshape by its logarithm at `base`, and returns the sum of squared distances.
  double to_tangent(const double* base, Runner& runner);

 private:
  ShapeSpace space_;
  Buffer values_;
  std::vector<Size> sizes_;
};

/// Sums `width` numbers over n items, to the same bits with any number of threads.
/// @param add is called as add(first, count, sums, scratch) for at most kBatch items.
/// @param flops the rough cost of one item.
[[nodiscard]] std::vector<double> sum_batches(Index n, double flops, Index width,
                                              Index scratch_size, Runner& runner,
                                              Callback<Index, Index, double*, double*> add);

}  // namespace kendall_ext
