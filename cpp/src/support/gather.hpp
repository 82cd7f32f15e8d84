#pragma once
#include <span>
#include <vector>

#include "support/checks.hpp"

namespace kendall_ext {

/// Copies some specimens.
[[nodiscard]] inline std::vector<double> gather_shapes(ShapesView shapes,
                                                       std::span<const Index> ids) {
  std::vector<double> copy;
  for (const Index i : ids) {
    if (i < 0 || i >= shapes.n) fail("These are not the shapes that the model was fitted to.");
    copy.insert(copy.end(), shapes[i], shapes[i + 1]);
  }
  return copy;
}

}  // namespace kendall_ext
