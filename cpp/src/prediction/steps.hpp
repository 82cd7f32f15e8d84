#pragma once
#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "kendall_ext/clips.hpp"
#include "kendall_ext/geometry.hpp"
#include "kendall_ext/imputation.hpp"
#include "prediction/predictor.hpp"

// The steps of a pipeline that give shapes again.

namespace kendall_ext {

/// What a step does with missing landmarks.
enum class GapHandling { refuses, fills, passes_on };

struct Step {
  Index k;  ///< Of the shapes or frames that it takes.
  Index m;
  Index k_out;
  GapHandling gaps;
  /// Writes a shape for each shape, or one for all frames.
  /// With `gently`, for one shape, it returns false where an imputer cannot place a landmark.
  std::function<bool(ShapesView, std::span<double>, bool gently, const Execution&)> apply;
  Index clip_length = 0;  ///< As in Predictor.
};

/// See blend_mirror_images.
struct MirrorBlend {
  std::vector<Index> pairs;
  double weight;
};

/// A LandmarkImputer. Without a regression it bends the mean, which is one shape.
[[nodiscard]] Step imputer_step(ShapesView mean, std::optional<RegressionImputer> regression,
                                std::optional<MirrorBlend> mirror, const ImputeOptions& options,
                                const Execution& execution);

/// A GPA, which turns shapes to face its mean.
[[nodiscard]] Step alignment_step(ShapesView mean, const AlignOptions& options);

/// A StackFrames, for frames of k landmarks in m dimensions.
[[nodiscard]] Step stacking_step(Index k, Index m, const StackOptions& options, Index clip_length);

/// The model that applies a step and passes the result on.
/// @throws std::invalid_argument if the two do not fit together.
[[nodiscard]] Predictor chain(Step step, Predictor next);

}  // namespace kendall_ext
