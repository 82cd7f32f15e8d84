#include "prediction/steps.hpp"

#include <cmath>
#include <utility>

#include "kendall_ext/spline.hpp"
#include "screening/screening.hpp"
#include "support/checks.hpp"
#include "support/memory.hpp"

namespace kendall_ext {
namespace {

/// Checks that a view holds one finite shape, and copies it.
std::vector<double> copy_of(ShapesView mean) {
  check_view(mean, "mean_");
  std::vector<double> values(mean[0], mean[1]);
  check_finite(values, "mean_");
  return values;
}

}  // namespace

Step imputer_step(ShapesView mean, std::optional<RegressionImputer> regression,
                  std::optional<MirrorBlend> mirror, const ImputeOptions& options,
                  const Execution& execution) {
  std::vector<double> usual = copy_of(mean);
  BendingMatrix spline;
  if (!regression) spline = bending_matrix({mean.data, mean.k, mean.m}, execution);
  auto apply = [usual = std::move(usual), spline = std::move(spline),
                regression = std::move(regression), mirror = std::move(mirror), options](
                   ShapesView shapes, std::span<double> out, bool gently, const Execution& run) {
    std::copy(shapes[0], shapes[shapes.n], out.begin());
    if (std::ranges::all_of(out, [](double x) { return std::isfinite(x); })) return true;
    const Index n_anchors = spline.rank + 1;
    if (!gently) {
      const std::vector<SpecimenError> faults =
          regression ? regression->impute(shapes, out, run)
                     : impute(shapes, spline.matrix, n_anchors, out, run);
      if (!faults.empty()) throw SpecimenError(faults.front());
    } else if (!(regression ? regression->try_impute(out)
                            : try_impute(out, shapes.m, spline.matrix, n_anchors))) {
      return false;
    }
    if (mirror) {
      blend_mirror_images(shapes, usual, mirror->pairs, mirror->weight, out, options, run);
    }
    return true;
  };
  return {mean.k, mean.m, mean.k, GapHandling::fills, std::move(apply)};
}

Step alignment_step(ShapesView mean, const AlignOptions& options) {
  auto apply = [target = copy_of(mean), options](ShapesView shapes, std::span<double> out, bool,
                                                 const Execution& run) {
    align(shapes, {target.data(), 1, shapes.k, shapes.m}, options, out, run);
    return true;
  };
  return {mean.k, mean.m, mean.k, GapHandling::refuses, std::move(apply)};
}

Step stacking_step(Index k, Index m, const StackOptions& options, Index clip_length) {
  check_stack_options(options);
  check_positive(static_cast<double>(clip_length), "typical_length_");
  Index k_out = 0;
  if (k < 2 || __builtin_mul_overflow(k, options.n_frames, &k_out)) {
    fail("StackFrames cannot stack ", options.n_frames, " frames of ", k, " landmarks.");
  }
  const auto apply = [options](ShapesView clip, std::span<double> out, bool gently,
                               const Execution&) {
    Buffer room = Buffer::scratch(stack_scratch_size(clip.n, clip.k, clip.m));
    const StackSummary summary =
        stack_clip(clip, options, std::span(room.data(), room.size()), out);
    if (summary.detected_frames == 0) {
      fail_specimen("X", 0, "is a clip in which no frame has a detection.");
    }
    const bool stacked = std::isfinite(summary.motion);
    if (!stacked && !gently) {
      fail_specimen("X", 0, "is a clip whose frames differ too much in size to be stacked.");
    }
    return stacked;
  };
  return {k, m, k_out, GapHandling::passes_on, apply, clip_length};
}

Predictor chain(Step step, Predictor next) {
  if (next.clip_length > 0) fail("StackFrames must be the first step of a pipeline.");
  if (step.k_out != next.k || step.m != next.m) {
    fail("A step of the pipeline gives ", step.k_out, " landmarks in ", step.m,
         " dimensions, but the next takes ", next.k, " in ", next.m, ".");
  }
  if (step.gaps != GapHandling::passes_on) next.takes_gaps = step.gaps == GapHandling::fills;
  next.clip_length = step.clip_length;
  next.k = step.k;
  next.answer = [first = std::move(step), then = std::move(next.answer)](
                    ShapesView shapes, const Request& out, const Execution& execution) {
    const Index n = first.clip_length > 0 ? 1 : shapes.n;
    Buffer moved = Buffer::scratch(n * first.k_out * first.m);
    const bool gently = out.declined != nullptr;
    if (!first.apply(shapes, std::span(moved.data(), moved.size()), gently, execution)) {
      *out.declined = true;
      return;
    }
    then({moved.data(), n, first.k_out, first.m}, out, execution);
  };
  return next;
}

}  // namespace kendall_ext
