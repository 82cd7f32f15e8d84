#include <algorithm>
#include <optional>
#include <vector>

#include "kendall_ext/typicality.hpp"
#include "kernel_methods/class_covariances.hpp"
#include "kernel_methods/class_distance.hpp"
#include "kernel_methods/class_scales.hpp"
#include "linalg/dense_algebra.hpp"
#include "support/checks.hpp"

namespace kendall_ext {
namespace {

using Values = std::vector<double>;

// The folds are held out in this many batches. Each costs a fit, and fewer would leave the
// held-out distances clearly longer than those of new specimens.
constexpr Index kBatches = 5;
constexpr int kPoleSteps = 3;  // Any central shape serves as a pole, converged or not.
/// A mean shape of each class. They face one way, so that deviations from them can be pooled.
Values class_poles(const Preshapes& shapes, const ClassMembers& members, Runner& runner) {
  const ShapeSpace& space = shapes.space();
  const Index size = space.size();
  Values poles(members.size() * size);
  const double flops = kPoleSteps * space.flops() * static_cast<double>(members[0].size());
  runner.parallel_for(std::ssize(members), flops, [&](Index label, int) {
    double* pole = &poles[label * size];
    std::copy_n(shapes[members[label][0]], size, pole);
    Values turned(size);
    for (int step = 0; step < kPoleSteps; ++step) {
      Values sum(size);
      for (const Index i : members[label]) {
        space.align(pole, 0, shapes[i], 1, turned.data());
        add_scaled(1, turned.data(), size, sum.data());
      }
      const double norm = length(sum.data(), size);
      if (norm == 0) break;  // Opposite shapes on a line cancel.
      std::ranges::transform(sum, pole, [norm](double value) { return value / norm; });
    }
  });
  const Values first(poles.begin(), poles.begin() + size);
  space.align(first.data(), 0, poles.data(), std::ssize(members), poles.data());
  return poles;
}

/// The batch of each specimen. Folds are dealt out class by class, so that a batch takes its share
/// of each.
std::vector<Index> deal(std::span<const Index> folds, const ClassMembers& members) {
  std::vector<Index> of_fold(folds.size(), -1);
  std::vector<Index> batches(folds.size());
  Index dealt = 0;
  for (const std::vector<Index>& of_class : members) {
    for (const Index i : of_class) {
      if (of_fold[folds[i]] < 0) of_fold[folds[i]] = dealt++ % kBatches;
      batches[i] = of_fold[folds[i]];
    }
  }
  if (dealt < 2) fail("Holding specimens out needs at least two folds of them.");
  return batches;
}

}  // namespace

TypicalityParameters fit_typicality(ShapesView shapes, const TypicalityLabels& labels,
                                    const TypicalityOptions& options, const Execution& execution) {
  Runner runner(execution);
  const Preshapes preshapes(shapes, "X", equivalence_of(options), runner);
  const ShapeSpace& space = preshapes.space();
  const Index n = shapes.n;
  const Index d = count_coordinates(space);
  check_labels(labels.labels, n, n);
  check_labels(labels.folds, n, n);
  PlacedSpecimens training{
      ClassMembers(std::ranges::max(labels.labels) + 1), Values(n * d), n, d, space.k, space.m};
  check_labels(labels.assigned, n, std::ssize(training.members));
  for (Index i = 0; i < n; ++i) training.members[labels.labels[i]].push_back(i);
  if (std::ranges::any_of(training.members, &std::vector<Index>::empty)) {
    fail("labels must skip no class.");
  }
  const std::vector<Index> batches = deal(labels.folds, training.members);

  Values poles = class_poles(preshapes, training.members, runner);
  const auto place = [&](Index i, Index label, double* out) {
    space.align(&poles[label * space.size()], 0, preshapes[i], 1, out);
    size_and_orientation(space, &poles[label * space.size()], preshapes[i],
                         preshapes.centroid_size(i), out + space.size());
  };
  runner.parallel_ranges(n, space.flops(), [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) place(i, labels.labels[i], &training.coordinates[i * d]);
  });

  const LinearAlgebra built_in;
  const DenseAlgebra algebra(built_in, runner);
  TypicalityParameters result = describe_classes(training, training.members, std::nullopt, algebra);
  std::vector<HeldOutDistance> held_out(n);  // Left at 0 where a whole class was held out.
  const Index n_batches = std::ranges::max(batches) + 1;
  const auto flops = static_cast<double>(200 * n * d);  // For about 100 directions.
  runner.parallel_for(n_batches, flops, [&](Index batch, int) {
    ClassMembers rest = training.members;
    for (auto& of_class : rest)
      std::erase_if(of_class, [&](Index i) { return batches[i] == batch; });
    const TypicalityParameters classes =
        describe_classes(training, rest, result.residual_variance, algebra);
    Values coordinates(d);
    Values scratch(d);
    for (Index i = 0; i < n; ++i) {
      const Index own = labels.labels[i];
      if (batches[i] != batch || rest[own].empty()) continue;
      const Index label = rest[labels.assigned[i]].empty() ? own : labels.assigned[i];
      std::copy_n(&training.coordinates[i * d], d, coordinates.data());
      if (label != own) place(i, label, coordinates.data());
      const double distance = class_distance(classes, label, coordinates, scratch.data());
      held_out[i] = {distance, label, labels.folds[i]};
    }
  });
  std::erase_if(held_out, [](const HeldOutDistance& one) { return one.distance == 0; });
  if (held_out.empty()) fail("No class has specimens in two folds, so none can be held out.");
  result.poles = std::move(poles);
  result.distances = equalize_classes(held_out, result.scales);
  return result;
}

}  // namespace kendall_ext
