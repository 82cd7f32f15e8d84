#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>
#include <stdexcept>

#include "kendall_ext/typicality.hpp"
#include "kernel_methods/class_distance.hpp"
#include "kernel_methods/class_scales.hpp"
#include "linalg/dense_algebra.hpp"
#include "support/checks.hpp"

namespace kendall_ext {
namespace {

using Values = std::vector<double>;
using Members = std::vector<std::vector<Index>>;  // The specimens of each class.

// The folds are held out in this many batches. Each costs a fit, and fewer would leave the
// held-out distances clearly longer than those of new specimens.
constexpr Index kBatches = 5;
// Up to this many coordinates, covariances are modelled in full. Beyond, where they would cost more
// than the classifier, they are modelled in the span of kBasisSize specimens' deviations.
constexpr Index kMostFullCoordinates = 100;
constexpr Index kBasisSize = 64;
constexpr int kPoleSteps = 3;  // Any central shape serves as a pole, converged or not.
// A class's variance is shrunk toward the pooled one as by this many specimens, or two close
// specimens would make a class that nothing else fits.
constexpr double kScalePseudoCount = 2;
constexpr double kLeastVariance = 1e-18;  // Well above the rounding errors of a preshape, squared.

/// Replaces a symmetric matrix A by the lower triangular L⁻¹, where LLᵀ = A + ridge·I.
void invert_cholesky(double* matrix, Index size, double ridge) {
  using Matrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  Eigen::Map<Matrix> result(matrix, size, size);
  result.diagonal().array() += ridge;
  const Eigen::LLT<Eigen::MatrixXd> factor(result);
  if (factor.info() != Eigen::Success) throw std::runtime_error("A covariance is not positive.");
  Eigen::MatrixXd inverse = Eigen::MatrixXd::Identity(size, size);
  factor.matrixL().solveInPlace(inverse);
  result = inverse;
}

double sum_of_squares(const Values& values) {
  return inner(values.data(), values.data(), std::ssize(values));
}

/// A mean shape of each class. They face one way, so that deviations from them can be pooled.
Values class_poles(const Preshapes& shapes, const Members& members, Runner& runner) {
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

/// Orthonormal rows that span some evenly spaced rows of a table. Where those depend on each
/// other, the ridge leaves a row near zero.
Values spanning_basis(MatrixView table, const DenseAlgebra& algebra) {
  const Index r = std::min(table.rows, kBasisSize);
  const Index d = table.columns;
  Values chosen(r * d);
  for (Index j = 0; j < r; ++j) std::copy_n(table.data + j * table.rows / r * d, d, &chosen[j * d]);
  const MatrixView rows{chosen.data(), r, d};
  Values gram(r * r);
  algebra.multiply(rows, rows.transpose(), gram.data());
  invert_cholesky(gram.data(), r, 1e-10 * sum_of_squares(chosen) + kLeastVariance);
  Values basis(r * d);
  algebra.multiply({gram.data(), r, r}, rows, basis.data());
  return basis;
}

/// The training specimens in the coordinates of their own classes.
struct Training {
  Members members;
  Values coordinates;  ///< (n, d)
  Index n = 0;
  Index d = 0;
  Values unseen = {};  ///< (d, d), or empty: see unseen_directions.
};

/// Superimposition leaves a class no variance along the resizing and the rotations of its own pole,
/// but a class of another shape does vary there. Added to a pooled covariance with a trace of 1,
/// this matrix gives those directions the average variance.
Values unseen_directions(const Values& poles, const Training& training, const ShapeSpace& space,
                         const DenseAlgebra& algebra) {
  const Index d = training.d;
  const Index m = space.m;
  const auto total = static_cast<double>(training.n * std::max<Index>(space.dimension(), 1));
  Values rows;
  for (Index label = 0; label < std::ssize(training.members); ++label) {
    const double* pole = &poles[label * space.size()];
    const double wanted = std::sqrt(static_cast<double>(training.members[label].size()) / total);
    const auto append = [&](Values row) {
      row.resize(d);
      rescale(wanted / std::max(length(row.data(), d), 1e-8), d, row.data());
      rows.insert(rows.end(), row.begin(), row.end());
    };
    append({pole, pole + space.size()});
    for (Index p = 0; p < m; ++p) {
      for (Index q = 0; q < p; ++q) {
        Values turn(d);
        for (Index at = 0; at < space.size(); at += m) {
          turn[at + p] = pole[at + q];
          turn[at + q] = -pole[at + p];
        }
        append(std::move(turn));
      }
    }
  }
  const MatrixView table{rows.data(), std::ssize(rows) / d, d};
  Values products(d * d);
  algebra.multiply(table.transpose(), table, products.data());
  return products;
}

/// Some specimens less the means of their classes, class by class.
struct Deviations {
  Deviations(const Training& training, const Members& members)
      : means(members.size() * training.d), squares(members.size()) {
    const Index d = training.d;
    rows.reserve(training.coordinates.size());
    for (Index label = 0; label < std::ssize(members); ++label) {
      const auto count = static_cast<double>(members[label].size());
      double* mean = &means[label * d];
      for (const Index i : members[label]) {
        add_scaled(1 / count, &training.coordinates[i * d], d, mean);
      }
      for (const Index i : members[label]) {
        const double* own = &training.coordinates[i * d];
        double* row = &*rows.insert(rows.end(), own, own + d);
        add_scaled(-1, mean, d, row);
        squares[label] += inner(row, row, d);
      }
      freedom += std::max(count - 1, 0.0);
    }
    freedom = std::max(freedom, 1.0);
  }

  Values means;
  Values squares;  ///< The sum of squares of each class.
  Values rows;
  double freedom = 0;
};

/// The classes as `members` alone describe them: everything but the poles and the distances.
///
/// A class with as many specimens as directions has its own covariance, shrunk toward the pooled
/// one by as many again. A smaller class has the pooled one, scaled to its own variance. That
/// choice and the ridge follow the whole training set, so that held-out distances keep one scale.
/// @param whole_ridge that of the whole training set, if `members` are only a part of it.
TypicalityParameters describe(const Training& training, const Members& members,
                              std::optional<double> whole_ridge, const DenseAlgebra& algebra) {
  Deviations deviations(training, members);
  const Index d = training.d;
  const Index n = std::ssize(deviations.rows) / d;
  const double variance = sum_of_squares(deviations.rows) / deviations.freedom + kLeastVariance;
  // With fewer specimens than coordinates, this is the mean of the eigenvalues that are not zero.
  double ridge = variance / static_cast<double>(training.n);

  TypicalityParameters classes;
  classes.means = std::move(deviations.means);
  Values rows = std::move(deviations.rows);
  // Each class is brought to the pooled variance, or a loose one would dominate the covariance.
  double* row = rows.data();
  for (Index label = 0; label < std::ssize(members); ++label) {
    const Index count = std::ssize(members[label]);
    const auto freedom = static_cast<double>(std::max<Index>(count - 1, 0));
    const double scale =
        (deviations.squares[label] / variance + kScalePseudoCount) / (freedom + kScalePseudoCount);
    rescale(1 / std::sqrt(scale), count * d, row);
    row += count * d;
    // A new member also differs from the estimated mean by that mean's own error.
    classes.scales.push_back(scale * (1 + 1 / (freedom + 1)));
  }
  Index r = d;
  if (d > kMostFullCoordinates) {
    classes.basis = spanning_basis({rows.data(), n, d}, algebra);
    r = std::ssize(classes.basis) / d;
    Values projected(n * r);
    algebra.multiply({rows.data(), n, d}, {classes.basis.data(), r, d, true}, projected.data());
    const double outside = (sum_of_squares(rows) - sum_of_squares(projected)) / deviations.freedom;
    rows = std::move(projected);
    ridge += std::max(outside, 0.0) / static_cast<double>(d - r);
  }
  // What lies outside the basis grows quickly with the number of specimens beyond those in it.
  if (whole_ridge && !classes.basis.empty()) ridge = *whole_ridge;
  classes.residual_variance = ridge;

  const auto scatter = [&](Index first, Index count) {
    const MatrixView some{&rows[first * r], count, r};
    Values products(r * r);
    algebra.multiply(some.transpose(), some, products.data());
    return products;
  };
  Values pooled = scatter(0, n);
  rescale(1 / deviations.freedom, r * r, pooled.data());
  add_scaled(variance, training.unseen.data(), std::ssize(training.unseen), pooled.data());
  const auto keep = [&](Values covariance) {
    invert_cholesky(covariance.data(), r, ridge);
    classes.whitening.insert(classes.whitening.end(), covariance.begin(), covariance.end());
    return std::ssize(classes.whitening) / (r * r) - 1;
  };
  keep(pooled);
  for (Index label = 0, first = 0; label < std::ssize(members); ++label) {
    const Index count = std::ssize(members[label]);
    Index covariance = 0;
    if (count > 1 && std::ssize(training.members[label]) > r) {
      const auto weight = static_cast<double>(count - 1 + r);
      Values own = scatter(first, count);
      rescale(1 / weight, r * r, own.data());
      add_scaled(static_cast<double>(r) / weight, pooled.data(), r * r, own.data());
      covariance = keep(std::move(own));
    }
    classes.covariances.push_back(covariance);
    first += count;
  }
  return classes;
}

/// The batch of each specimen. Folds are dealt out class by class, so that a batch takes its share
/// of each.
std::vector<Index> deal(std::span<const Index> folds, const Members& members) {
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
  check_non_negative(options.size_weight, "size_weight");
  Runner runner(execution);
  const Preshapes preshapes(shapes, "X", equivalence_of(options), runner);
  const ShapeSpace& space = preshapes.space();
  const Index n = shapes.n;
  const Index d = space.size() + 1;
  check_labels(labels.labels, n, n);
  check_labels(labels.folds, n, n);
  Training training{Members(std::ranges::max(labels.labels) + 1), Values(n * d), n, d};
  check_labels(labels.assigned, n, std::ssize(training.members));
  for (Index i = 0; i < n; ++i) training.members[labels.labels[i]].push_back(i);
  if (std::ranges::any_of(training.members, &std::vector<Index>::empty)) {
    fail("labels must skip no class.");
  }
  const std::vector<Index> batches = deal(labels.folds, training.members);

  Values poles = class_poles(preshapes, training.members, runner);
  const auto place = [&](Index i, Index label, double* out) {
    space.align(&poles[label * space.size()], 0, preshapes[i], 1, out);
    out[space.size()] = size_coordinate(space.equivalence, preshapes.centroid_size(i));
  };
  runner.parallel_ranges(n, space.flops(), [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) place(i, labels.labels[i], &training.coordinates[i * d]);
  });

  const LinearAlgebra built_in;
  const DenseAlgebra algebra(built_in, runner);
  if (d <= kMostFullCoordinates) {  // With a basis, every direction has the residual variance.
    training.unseen = unseen_directions(poles, training, space, algebra);
  }
  TypicalityParameters result = describe(training, training.members, std::nullopt, algebra);
  std::vector<HeldOutDistance> held_out(n);  // Left at 0 where a whole class was held out.
  const Index n_batches = std::ranges::max(batches) + 1;
  const auto flops = static_cast<double>(4 * n * d * std::min(d, kBasisSize));
  runner.parallel_for(n_batches, flops, [&](Index batch, int) {
    Members rest = training.members;
    for (auto& of_class : rest)
      std::erase_if(of_class, [&](Index i) { return batches[i] == batch; });
    const TypicalityParameters classes =
        describe(training, rest, result.residual_variance, algebra);
    Values coordinates(d);
    Values scratch(d);
    for (Index i = 0; i < n; ++i) {
      const Index own = labels.labels[i];
      if (batches[i] != batch || rest[own].empty()) continue;
      const Index label = rest[labels.assigned[i]].empty() ? own : labels.assigned[i];
      place(i, label, coordinates.data());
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
