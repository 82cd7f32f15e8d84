#pragma once
#include <span>
#include <vector>

#include "kendall_ext/views.hpp"

namespace kendall_ext {

/// For each of k landmarks, its counterpart on the other side, or itself on the midline.
/// @param pairs row-major (p, 2).
/// @throws std::invalid_argument naming a bad index or a landmark that is used twice.
[[nodiscard]] std::vector<Index> mirror_partners(std::span<const Index> pairs, Index k);

/// The same, into a list of k.
void mirror_partners(std::span<const Index> pairs, std::span<Index> partners);

/// Copies a (k, m) shape with its first axis reversed and the two sides' labels exchanged.
void mirrored_copy(const double* shape, std::span<const Index> partners, Index m, double* out);

}  // namespace kendall_ext
