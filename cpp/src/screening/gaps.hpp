#pragma once
#include <algorithm>
#include <cmath>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "kendall_ext/errors.hpp"
#include "support/checks.hpp"
#include "support/parallel.hpp"
#include "support/scratch.hpp"

// What the imputers share.

namespace kendall_ext {

/// The landmarks of one specimen, in order. One that lacks any coordinate counts as missing.
struct Gaps {
  Scratch<Index> present;
  Scratch<Index> missing;

  /// @throws SpecimenError if specimen i is infinite.
  void read(ShapesView shapes, Index i) {
    present.clear();
    missing.clear();
    const double* x = shapes[i];
    for (Index j = 0; j < shapes.k; ++j) {
      bool whole = true;
      for (Index c = 0; c < shapes.m; ++c, ++x) {
        if (std::isinf(*x)) fail_specimen("X", i, "has infinity at landmark ", Landmark{j}, ".");
        whole = whole && !std::isnan(*x);
      }
      (whole ? present : missing).push_back(j);
    }
  }
};

/// Copies some rows of a matrix of m columns, and returns the end of the copy.
inline double* gather_rows(const double* from, std::span<const Index> rows, Index m, double* out) {
  for (const Index j : rows) {
    for (Index c = 0; c < m; ++c) *out++ = from[j * m + c];
  }
  return out;
}

inline void require_anchors(Index specimen, Index n_present, Index n_anchors) {
  if (n_present >= n_anchors) return;
  fail_specimen("X", specimen, "has only ", n_present, " landmarks present; estimating the ",
                "others takes at least ", n_anchors, ".");
}

/// A landmark that those of a specimen are too nearly flat to place, if there is one. A tracker
/// gives such frames routinely, so a filler returns this and does not throw.
using Unplaced = std::optional<Index>;

[[noreturn]] inline void fail_too_flat(Index specimen, Index landmark) {
  fail_specimen("X", specimen, "cannot be completed: the landmarks that it has are too ",
                "nearly flat or collinear to place landmark ", Landmark{landmark}, ".");
}

[[noreturn]] inline void fail_unmeasured(Index landmark) {
  fail("X: landmark ", Landmark{landmark},
       " is missing from every specimen that has enough landmarks in ",
       "common with the others to be superimposed. Drop it.");
}

inline double checked_estimate(Index specimen, double value) {
  if (std::isfinite(value)) return value;
  fail_specimen("X", specimen, "has an estimate beyond the range of float64.");
}

/// Copies the shapes to `out`, and calls fill(i, copy) on each. Where that throws a SpecimenError
/// or leaves a landmark unplaced, the copy is restored and an error is returned, in order.
/// @param make_filler returns such a function, to be used by one thread.
/// @param flops the rough cost of one specimen.
template <class MakeFiller>
std::vector<SpecimenError> fill_each(ShapesView shapes, std::span<double> out, double flops,
                                     Runner& runner, const MakeFiller& make_filler) {
  const Index size = shapes.k * shapes.m;
  check_size(out.size(), shapes.n * size, "out");
  std::vector<SpecimenError> faults;
  std::mutex mutex;
  runner.parallel_ranges(shapes.n, flops, [&](Index begin, Index end) {
    auto fill = make_filler();
    for (Index i = begin; i < end; ++i) {
      std::copy_n(shapes[i], size, &out[i * size]);
      try {
        if (const Unplaced landmark = fill(i, &out[i * size])) fail_too_flat(i, *landmark);
      } catch (const SpecimenError& error) {
        std::copy_n(shapes[i], size, &out[i * size]);
        const std::scoped_lock lock(mutex);
        faults.push_back(error);
      }
    }
  });
  std::ranges::sort(faults, {}, &SpecimenError::index);
  return faults;
}

}  // namespace kendall_ext
