#pragma once
#include <cstdint>
#include <span>
#include <vector>

#include "kendall_ext/execution.hpp"
#include "kendall_ext/views.hpp"

// A clip is a ShapesView whose n counts its frames. Resampled to n_frames frames, it is one shape
// of n_frames·k landmarks, frame after frame, to which every method applies.
//
// A landmark with NaN is missing. A frame whose landmarks are all missing or coincide, as when all
// are zero, has no detection. Such frames are dropped at the ends. Other gaps are bridged: a
// landmark follows the rest, while its offset from them is interpolated linearly in time.

namespace kendall_ext {

/// What is equal between consecutive resampled frames.
enum class Spacing : std::uint8_t {
  kTime,
  /// The distance that the landmarks cover, so that pauses and pace drop out. Each one's steps are
  /// weighted by the square of how far it gets from its start, so that jitter adds little.
  kPath,
};

/// The defaults stack the frames as they were recorded. The steps apply in this order.
struct StackOptions {
  Index n_frames = 16;  ///< At least 2.
  /// The share of the centroid's movement that is kept. At 0 all frames have one centroid.
  double travel = 1;
  Spacing spacing = Spacing::kTime;
  /// Deviations from the clip's mean pose are multiplied by
  /// gain·(motion / typical_motion)^(exponent − 1), with `motion` as in StackSummary.
  double gain = 1;
  double exponent = 1;  ///< In (0, 1]. Below 1, small and large movements become more alike.
  double typical_motion = 1;
  /// Empty, or a row-major (n_frames·k, m) shape. A result whose mirror image is nearer to it is
  /// then mirrored along the first axis, so that all clips have one handedness.
  std::vector<double> mirror_target = {};
};

struct StackSummary {
  Index detected_frames = 0;  ///< If there is none, the whole result is NaN.
  /// The resampled frames' distance from their mean pose over their centroid size, both as root
  /// mean squares, before the gain.
  double motion = 0;
  bool bridged = false;  ///< Whether anything was missing from the first to the last detection.
};

/// @throws std::invalid_argument naming the first option that is out of range.
void check_stack_options(const StackOptions& options);

/// The scratch that `stack_clip` needs for any clip of up to `frames` frames, in doubles.
[[nodiscard]] Index stack_scratch_size(Index frames, Index k, Index m);

/// Stacks one clip, which may have no frames. It allocates nothing, and throws only for bad
/// options or sizes. Infinity counts as missing.
/// @param out row-major (n_frames, k, m), in the clip's own place, orientation and units. A
///   landmark that no frame has is NaN throughout.
StackSummary stack_clip(ShapesView clip, const StackOptions& options, std::span<double> scratch,
                        std::span<double> out);

/// Stacks clips that have the same k and m.
/// @param out row-major (n, n_frames·k, m).
/// @param motions empty, or (n) to receive each clip's StackSummary::motion.
/// @throws SpecimenError for the first clip that has infinity, or no frame with a detection.
void stack_clips(std::span<const ShapesView> clips, const StackOptions& options,
                 std::span<double> out, std::span<double> motions = {},
                 const Execution& execution = {});

}  // namespace kendall_ext
