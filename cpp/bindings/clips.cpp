#include "kendall_ext/clips.hpp"

#include "common.hpp"

namespace kendall_ext::bindings {

void bind_clips(py::module_& module) {
  py::native_enum<Spacing>(module, "Spacing", "enum.Enum")
      .value("time", Spacing::kTime)
      .value("path", Spacing::kPath)
      .finalize();
  module.def(
      "stack_clips",
      [](const std::vector<Doubles>& clips, Index n_frames, double travel, Spacing spacing,
         double gain, double exponent, double typical_motion,
         const std::optional<Doubles>& mirror_target, int n_threads) {
        StackOptions options{n_frames, travel, spacing, gain, exponent, typical_motion};
        if (mirror_target) options.mirror_target = to_vector(*mirror_target);
        check_stack_options(options);
        std::vector<ShapesView> views;
        views.reserve(clips.size());
        for (const Doubles& clip : clips) views.push_back(as_shapes(clip));
        const ShapesView first = views.at(0);
        std::vector<double> motions(views.size());
        const Doubles shapes =
            filled({std::ssize(views), n_frames * first.k, first.m}, "The clips of n_frames frames",
                   n_threads, [&](std::span<double> out, const Execution& execution) {
                     stack_clips(views, options, out, motions, execution);
                   });
        return record("shapes"_a = shapes, "motions"_a = to_array(std::move(motions)));
      },
      "clips"_a, "n_frames"_a, "travel"_a, "spacing"_a, "gain"_a, "exponent"_a, "typical_motion"_a,
      "mirror_target"_a, "n_threads"_a);
}

}  // namespace kendall_ext::bindings
