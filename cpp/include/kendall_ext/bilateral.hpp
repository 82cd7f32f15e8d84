#pragma once
#include <span>

#include "kendall_ext/execution.hpp"
#include "kendall_ext/views.hpp"

// The two parts of a structure with object symmetry (Klingenberg, Barluenga and Meyer 2002). Both
// are row-major (n, k, m), in each specimen's own pose and units, and they add up to the specimen.
// `pairs` is row-major (p, 2): the landmarks of the two sides. All others lie on the midline.

namespace kendall_ext {

/// The average of each specimen and its mirrored, relabelled and superimposed copy.
void symmetric_part(ShapesView shapes, std::span<const Index> pairs, std::span<double> out,
                    const Execution& execution = {});

/// Half of each specimen's difference from that copy: a displacement for each landmark.
void asymmetric_part(ShapesView shapes, std::span<const Index> pairs, std::span<double> out,
                     const Execution& execution = {});

}  // namespace kendall_ext
