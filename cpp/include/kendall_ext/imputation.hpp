#pragma once
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "kendall_ext/errors.hpp"
#include "kendall_ext/execution.hpp"
#include "kendall_ext/views.hpp"

// Estimates of missing coordinates, which are marked by NaN. Coordinates that are present are
// always copied bit for bit, and estimates are in each specimen's own pose and units.

namespace kendall_ext {

struct ImputeOptions {
  bool allow_reflection = false;  ///< Whether mirror images are one shape.
};

/// A training sample without gaps, and which of its landmarks are not estimates.
struct Examples {
  std::vector<double> shapes;          ///< Row-major (n, k, m), in no particular pose.
  std::vector<std::uint8_t> measured;  ///< Row-major (n, k). All 0 for an unusable specimen.
};

/// Completes each specimen of a sample from the others. None of them has to be complete.
/// The time grows with n², so pass at most a few thousand.
/// @throws std::invalid_argument naming a landmark that no usable specimen has.
[[nodiscard]] Examples complete_examples(ShapesView shapes, const ImputeOptions& options = {},
                                         const Execution& execution = {});

/// Ridge regression of a specimen's missing landmarks on those that it has, among the examples
/// that are nearest to it there. A const object may be shared between threads.
class RegressionImputer {
 public:
  /// @param examples complete shapes, which are copied.
  /// @param measured as in Examples, or empty if every landmark was measured.
  explicit RegressionImputer(ShapesView examples, std::span<const std::uint8_t> measured = {},
                             const ImputeOptions& options = {}, const Execution& execution = {});

  /// Writes the completed shapes to `out`, row-major (n, k, m), which must not overlap them.
  /// @return in order, the specimens that cannot be completed. They are copied unchanged.
  [[nodiscard]] std::vector<SpecimenError> impute(ShapesView shapes, std::span<double> out,
                                                  const Execution& execution = {}) const;

  /// Completes one row-major (k, m) shape in place, on the calling thread.
  /// @return false if its landmarks are too nearly flat to place the others.
  /// @throws SpecimenError for any other fault that `impute` would return.
  [[nodiscard]] bool try_impute(std::span<double> shape) const;

 private:
  struct Impl;
  std::shared_ptr<const Impl> impl_;
};

/// Moves the estimate of each landmark whose partner is present toward that partner's mirror image,
/// corrected for the asymmetry of the mean.
/// @param shapes the specimens with their gaps.
/// @param mean row-major (k, m).
/// @param pairs row-major (p, 2): the landmarks of the two sides. All others lie on the midline.
/// @param weight how far to move, from 0 to 1.
/// @param filled the completed shapes, changed in place. Those that still have gaps are skipped.
void blend_mirror_images(ShapesView shapes, std::span<const double> mean,
                         std::span<const Index> pairs, double weight, std::span<double> filled,
                         const ImputeOptions& options = {}, const Execution& execution = {});

}  // namespace kendall_ext
