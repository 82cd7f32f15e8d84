#include "kendall_ext/bilateral.hpp"

#include <algorithm>
#include <cmath>

#include "geometry/mirror.hpp"
#include "geometry/shape_space.hpp"
#include "geometry/units.hpp"
#include "support/checks.hpp"

namespace kendall_ext {
namespace {

void split(ShapesView shapes, std::span<const Index> pairs, bool symmetric, std::span<double> out,
           const Execution& execution) {
  const Normalizer normalize(shapes, "X", false);
  const std::vector<Index> partners = mirror_partners(pairs, shapes.k);
  const ShapeSpace space{shapes.k, shapes.m};
  const Index size = space.size();
  check_size(out.size(), shapes.n * size, "out");
  Runner(execution).parallel_ranges(shapes.n, 2 * space.flops(), [&](Index begin, Index end) {
    std::vector<double> own(std::min(kBatch, end - begin) * size);
    std::vector<double> copies(own.size());
    std::array<Size, kBatch> sizes{};
    for (Index first = begin; first < end; first += kBatch) {
      const Index count = std::min(kBatch, end - first);
      for (Index b = 0; b < count; ++b) {
        sizes[b] = normalize(first + b, &own[b * size]);
        mirrored_copy(&own[b * size], partners, shapes.m, &copies[b * size]);
      }
      space.align(own.data(), size, copies.data(), count, copies.data());
      for (Index b = 0; b < count; ++b) {
        const double* x = shapes[first + b];
        double* part = &out[(first + b) * size];
        for (Index j = 0; j < size; ++j) {
          const double rest = in_units((own[b * size + j] - copies[b * size + j]) / 2, sizes[b]);
          part[j] = symmetric ? x[j] - rest : rest;
        }
        if (std::any_of(part, part + size, [](double value) { return std::isinf(value); })) {
          fail_specimen("X", first + b, "has a mirror image beyond the range of float64.");
        }
      }
    }
  });
}

}  // namespace

void symmetric_part(ShapesView shapes, std::span<const Index> pairs, std::span<double> out,
                    const Execution& execution) {
  split(shapes, pairs, true, out, execution);
}

void asymmetric_part(ShapesView shapes, std::span<const Index> pairs, std::span<double> out,
                     const Execution& execution) {
  split(shapes, pairs, false, out, execution);
}

}  // namespace kendall_ext
