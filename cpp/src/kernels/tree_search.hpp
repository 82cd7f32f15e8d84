#pragma once
#include <cstdint>
#include <span>

#include "kernels/nearest_list.hpp"
#include "kernels/sketch_tree.hpp"

namespace kendall_ext {

/// Fills the lists of at most kTileRows records by way of the tree of `shapes`.
/// @param most_shapes only about this many, in the nearest leaves, are searched.
/// @return a bit for each row that is left to a search through all pairs, as that will be faster.
[[nodiscard]] std::uint32_t search_tree(const SketchTree& tree, const Records& shapes,
                                        const Formula& formula, std::span<const double* const> rows,
                                        std::span<NearestList> lists, Index most_shapes,
                                        Runner& runner);

}  // namespace kendall_ext
