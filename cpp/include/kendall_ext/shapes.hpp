#pragma once
#include <span>

#include "kendall_ext/errors.hpp"
#include "kendall_ext/execution.hpp"
#include "kendall_ext/views.hpp"

// Every function that takes shapes throws SpecimenError, a std::invalid_argument, for the first
// that has a non-finite coordinate or whose landmarks all coincide. Results go to a row-major span
// of the caller's, which must have exactly the stated size.

namespace kendall_ext {

/// The root of the summed squared distances of the landmarks from their centroid: (n).
void centroid_size(ShapesView shapes, std::span<double> out, const Execution& execution = {});

/// Removes position and size: centred (n, k, m), or Helmert coordinates (n, k − 1, m).
void preshape(ShapesView shapes, bool helmert, std::span<double> out,
              const Execution& execution = {});

/// The length N of the invariant vector: k(k − 1)/2, plus C(k − 1, m) without reflections.
/// It is a double because it can exceed every integer type.
[[nodiscard]] double invariant_count(Index k, Index m, bool allow_reflection);

/// The invariant vectors ρ, (n, N). With v₁… the rows of the Helmert preshape: ⟨vᵢ,vᵢ⟩/√2, then
/// ⟨vᵢ,vⱼ⟩ for i < j, then the determinants of all m rows, both in lexicographic order.
void invariants(ShapesView shapes, bool allow_reflection, std::span<double> out,
                const Execution& execution = {});

}  // namespace kendall_ext
