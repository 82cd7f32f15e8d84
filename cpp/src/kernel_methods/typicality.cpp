#include "kendall_ext/typicality.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "kernel_methods/class_distance.hpp"
#include "support/checks.hpp"

namespace kendall_ext {
namespace {

// The tail is fitted to this many times √n distances: most of a small sample, which has few to
// spare, and only the extremes of a large one.
constexpr double kTailPerRoot = 2;
// The least mean excess in the tail, so that a few distances that happen to agree do not make the
// p-value fall off a cliff.
constexpr double kLeastMeanExcess = 0.02;

Index modelled_directions(const TypicalityParameters& classes, Index d) {
  return classes.basis.empty() ? d : std::ssize(classes.basis) / d;
}

}  // namespace

Index count_coordinates(const ShapeSpace& space) {
  const Equivalence& equivalence = space.equivalence;
  check_non_negative(equivalence.size_weight, "size_weight");
  check_non_negative(equivalence.orientation_weight, "orientation_weight");
  if (equivalence.up < -1 || equivalence.up >= space.m) {
    fail("up=", equivalence.up, " is no axis of shapes in ", space.m, " dimensions.");
  }
  const Index axes = equivalence.up < 0 ? space.m : 1;
  return space.size() + 1 + (equivalence.orientation_weight > 0 ? axes * space.m : 0);
}

/// The orientation is the preshape's cross product with the pole. Unlike the rotation between them,
/// it never jumps, and it is small about an axis that the shape hardly determines.
void size_and_orientation(const ShapeSpace& space, const double* pole, const double* preshape,
                          Size size, double* out) {
  const Equivalence& equivalence = space.equivalence;
  *out++ = equivalence.size_weight > 0 ? std::sqrt(equivalence.size_weight) * size.log() : 0;
  if (equivalence.orientation_weight == 0) return;
  const Index m = space.m;
  Square product;
  cross_product(preshape, pole, space.k, m, product.data());
  const Index count = equivalence.up < 0 ? m * m : m;
  std::copy_n(&product[std::max(equivalence.up, 0) * m], count, out);
  rescale(std::sqrt(equivalence.orientation_weight), count, out);
}

double class_distance(const TypicalityParameters& classes, Index label,
                      std::span<double> coordinates, double* scratch) {
  const Index d = std::ssize(coordinates);
  const Index r = modelled_directions(classes, d);
  add_scaled(-1, &classes.means[label * d], d, coordinates.data());
  const double* deviation = coordinates.data();
  double squared = 0;
  if (!classes.basis.empty()) {
    for (Index j = 0; j < r; ++j) scratch[j] = inner(&classes.basis[j * d], deviation, d);
    const double residual = inner(deviation, deviation, d) - inner(scratch, scratch, r);
    squared = std::max(residual, 0.0) / classes.residual_variance;
    deviation = scratch;
  }
  const double* whitening = &classes.whitening[classes.covariances[label] * r * r];
  for (Index j = 0; j < r; ++j) {
    const double whitened = inner(whitening + j * r, deviation, j + 1);
    squared += whitened * whitened;
  }
  return std::max(std::sqrt(squared / classes.scales[label]), kLeastDistance);
}

Typicality::Typicality(Index k, Index m, TypicalityParameters parameters,
                       const TypicalityOptions& options)
    : k_(k), m_(m), parameters_(std::move(parameters)), options_(options) {
  const TypicalityParameters& given = parameters_;
  check_view({given.poles.data(), n_classes(), k, m}, "poles");
  const Index d = count_coordinates({k, m, equivalence_of(options)});
  const Index r = modelled_directions(given, d);
  if (r < 1 || r > d) fail("basis must have from 1 to ", d, " rows.");
  const Index n_covariances = std::ssize(given.whitening) / (r * r);
  check_size(given.poles.size(), n_classes() * k * m, "poles");
  check_size(given.means.size(), n_classes() * d, "means");
  check_size(given.basis.size(), given.basis.empty() ? 0 : r * d, "basis");
  check_size(given.whitening.size(), n_covariances * r * r, "whitening");
  check_labels(given.covariances, n_classes(), n_covariances);
  check_finite(given.poles, "poles");
  check_finite(given.means, "means");
  check_finite(given.basis, "basis");
  check_finite(given.whitening, "whitening");
  check_finite(given.distances, "distances");
  check_positive(given.residual_variance, "residual_variance");
  for (const double scale : given.scales) check_positive(scale, "scales");
  const std::vector<double>& distances = given.distances;
  if (distances.empty() || distances[0] <= 0 || !std::ranges::is_sorted(distances)) {
    fail("distances must be positive numbers in rising order.");
  }

  const Index n = std::ssize(distances);
  const Index count = std::min(n - 1, static_cast<Index>(kTailPerRoot * std::sqrt(n)));
  for (Index i = n - count; i < n; ++i) {
    tail_sum_ += std::log(distances[i] / distances[n - count - 1]);
  }
  tail_count_ = static_cast<double>(std::max<Index>(count, 1));
  tail_sum_ = std::max(tail_sum_, kLeastMeanExcess * tail_count_);
}

/// Ranks cannot go below 1/(n + 1), so beyond the largest distance a Pareto tail takes over (Hill
/// 1975). It is averaged over the uncertainty of its exponent, which keeps small samples cautious.
double Typicality::p_value(double distance) const {
  const std::vector<double>& known = parameters_.distances;
  const auto as_far = known.end() - std::ranges::lower_bound(known, distance);
  const double p = static_cast<double>(as_far + 1) / static_cast<double>(known.size() + 1);
  if (as_far > 0) return p;
  return p * std::pow(1 + std::log(distance / known.back()) / tail_sum_, -tail_count_);
}

void Typicality::evaluate(ShapesView shapes, std::span<const Index> assigned, std::span<double> out,
                          const Execution& execution) const {
  const Normalizer normalize(shapes, "X", false);
  check_layout(shapes, "X", k_, m_, "the model");
  check_labels(assigned, shapes.n, n_classes());
  check_size(out.size(), shapes.n, "out");
  const ShapeSpace space{k_, m_, equivalence_of(options_)};
  const Index d = count_coordinates(space);
  const double flops = space.flops() + static_cast<double>(d * modelled_directions(parameters_, d));
  Runner(execution).parallel_ranges(shapes.n, flops, [&](Index begin, Index end) {
    const Index size = space.size();
    const Index batch = std::min(kBatch, end - begin);
    Buffer room = Buffer::scratch(3 * batch * size + 2 * d);
    double* preshapes = room.data();
    double* turned = preshapes + batch * size;
    double* poles = turned + batch * size;
    const std::span coordinates(poles + batch * size, d);
    std::array<Size, kBatch> sizes{};
    for (Index first = begin; first < end; first += kBatch) {
      const Index count = std::min(kBatch, end - first);
      for (Index j = 0; j < count; ++j) {
        sizes[j] = normalize(first + j, preshapes + j * size);
        std::copy_n(&parameters_.poles[assigned[first + j] * size], size, poles + j * size);
      }
      space.align(poles, size, preshapes, count, turned);
      for (Index j = 0; j < count; ++j) {
        std::copy_n(turned + j * size, size, coordinates.data());
        size_and_orientation(space, poles + j * size, preshapes + j * size, sizes[j],
                             &coordinates[size]);
        out[first + j] = p_value(
            class_distance(parameters_, assigned[first + j], coordinates, coordinates.data() + d));
      }
    }
  });
}

}  // namespace kendall_ext
