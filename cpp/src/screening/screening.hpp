#pragma once
#include <span>
#include <vector>

#include "kendall_ext/errors.hpp"
#include "kendall_ext/execution.hpp"
#include "kendall_ext/views.hpp"
#include "support/equivalence.hpp"

// Work on specimens that may have gaps, which are marked by NaN.

namespace kendall_ext {

struct TemplateFits {
  /// (n, k, m): each specimen in its template's frame, with the template's landmarks in its gaps.
  std::vector<double> aligned;
  /// (n): Riemannian, over the landmarks that both have. NaN where those have no size.
  std::vector<double> distance;
  std::vector<Index> reflected;  ///< (n): 1 where the fit mirrors the specimen.
};

/// Superimposes specimen i on template choice[i], using the finite landmarks that both have.
[[nodiscard]] TemplateFits fit_templates(ShapesView shapes, ShapesView templates,
                                         std::span<const Index> choice, Equivalence equivalence,
                                         const Execution& execution = {});

/// For each specimen, the two landmarks whose exchange brings it nearest to its template or that
/// template's mirror image: (n, 2), with −1 where no exchange helps. Above 32 landmarks, one of
/// the two is among the 8 that fit worst.
[[nodiscard]] std::vector<Index> best_swaps(ShapesView shapes, ShapesView templates,
                                            std::span<const Index> choice,
                                            const Execution& execution = {});

/// Copies the shapes, giving each NaN the value that makes the bending energy least. That is the
/// thin-plate spline through the coordinates that are present (Bookstein 1989).
/// @param energy the (k, k) bending energy matrix of a reference whose landmarks lie at a root mean
///   square distance of 1 from their centroid.
/// @param n_anchors the fewest landmarks that fix an affine map of the reference.
/// @return in order, the specimens that are infinite or have too little to go on. They are copied
///   unchanged.
[[nodiscard]] std::vector<SpecimenError> impute(ShapesView shapes, std::span<const double> energy,
                                                Index n_anchors, std::span<double> out,
                                                const Execution& execution = {});

/// The same for one (k, m) shape in place, as RegressionImputer::try_impute.
[[nodiscard]] bool try_impute(std::span<double> shape, Index m, std::span<const double> energy,
                              Index n_anchors);

}  // namespace kendall_ext
