#include "kernel_methods/class_covariances.hpp"

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "linalg/small_products.hpp"

namespace kendall_ext {
namespace {

using Values = std::vector<double>;

// Up to this many coordinates of landmarks, covariances are modelled in full. Beyond, where they
// would cost more than the classifier, they are modelled in at most kBasisSize directions.
constexpr Index kMostFullCoordinates = 99;
constexpr Index kBasisSize = 96;
// A class's covariance is shrunk toward the pooled one as by one specimen for this many directions.
// That is little, because each gesture varies in its own way.
constexpr Index kDirectionsPerSpecimen = 4;
// The weight of the covariance that all axes share. Poses need it, and digitised landmarks, whose
// errors often have a direction, need the rest.
constexpr double kSharedWeight = 0.5;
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

/// Some specimens less the means of their classes, class by class.
struct Deviations {
  Deviations(const PlacedSpecimens& training, const ClassMembers& members)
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

/// Replaces some rows by orthonormal ones with the same span. Where they depend on each other, the
/// ridge leaves a row near zero.
void orthonormalize(Values& rows, Index width, const DenseAlgebra& algebra) {
  const Index count = std::ssize(rows) / width;
  const MatrixView table{rows.data(), count, width};
  Values gram(count * count);
  algebra.multiply(table, table.transpose(), gram.data());
  invert_cholesky(gram.data(), count,
                  1e-10 * sum_of_squares(rows) + kLeastVariance * kLeastVariance);
  Values result(rows.size());
  algebra.multiply({gram.data(), count, count}, table, result.data());
  rows = std::move(result);
}

/// About the leading right singular vectors of a table, as rows: one step of subspace iteration
/// from some evenly spaced rows of it.
Values leading_patterns(MatrixView table, Index count, const DenseAlgebra& algebra) {
  const Index width = table.columns;
  Values patterns(count * width);
  for (Index j = 0; j < count; ++j) {
    std::copy_n(table.data + j * table.rows / count * width, width, &patterns[j * width]);
  }
  orthonormalize(patterns, width, algebra);
  Values scores(table.rows * count);
  algebra.multiply(table, {patterns.data(), count, width, true}, scores.data());
  algebra.multiply({scores.data(), table.rows, count, true}, table, patterns.data());
  orthonormalize(patterns, width, algebra);
  return patterns;
}

/// Replaces the k landmarks of each row by a few combinations of them, which are the same on every
/// axis and so can be treated as landmarks. Returns that basis, (r, d).
Values reduce_landmarks(Values& rows, const PlacedSpecimens& training,
                        const DenseAlgebra& algebra) {
  const Index d = training.d;
  const Index k = training.k;
  const Index m = training.m;
  const Index n = std::ssize(rows) / d;
  Values axes(n * m * k);
  for (Index row = 0; row < n * m; ++row) {
    for (Index j = 0; j < k; ++j) axes[row * k + j] = rows[row / m * d + j * m + row % m];
  }
  const MatrixView table{axes.data(), n * m, k};
  // A third of the directions stay outside, so that their variance can be estimated.
  const Index count = std::min({n * m, kBasisSize / m, 2 * k / 3});
  const Values patterns = leading_patterns(table, count, algebra);
  Values scores(n * m * count);
  algebra.multiply(table, {patterns.data(), count, k, true}, scores.data());

  const Index others = d - k * m;
  const Index r = count * m + others;
  Values reduced(n * r);
  for (Index i = 0; i < n; ++i) {
    for (Index axis = 0; axis < m; ++axis) {
      const double* score = &scores[(i * m + axis) * count];
      for (Index j = 0; j < count; ++j) reduced[i * r + j * m + axis] = score[j];
    }
    std::copy_n(&rows[i * d + k * m], others, &reduced[i * r + count * m]);
  }
  rows = std::move(reduced);
  Values basis(r * d);
  for (Index row = 0; row < count * m; ++row) {
    for (Index j = 0; j < k; ++j) basis[row * d + j * m + row % m] = patterns[row / m * k + j];
  }
  for (Index j = 0; j < others; ++j) basis[(count * m + j) * d + k * m + j] = 1;
  return basis;
}

/// Shrinks an (r, r) covariance toward A ⊗ I, where A is the covariance between its first k
/// landmarks, averaged over the m axes. Landmarks that moved together in one direction may then do
/// so in any, as those of a finger do when the hand is seen from a new side.
void share_between_axes(Values& covariance, Index r, Index k, Index m) {
  for (Index i = 0; i < k * m; i += m) {
    for (Index j = 0; j < k * m; j += m) {
      double* block = &covariance[i * r + j];
      double trace = 0;
      for (Index axis = 0; axis < m; ++axis) trace += block[axis * r + axis];
      for (Index axis = 0; axis < m; ++axis) {
        rescale(1 - kSharedWeight, m, block + axis * r);
        block[axis * r + axis] += kSharedWeight * trace / static_cast<double>(m);
      }
    }
  }
  for (Index i = k * m; i < r; ++i) {
    rescale(1 - kSharedWeight, k * m, &covariance[i * r]);
    for (Index j = 0; j < k * m; ++j) covariance[j * r + i] = covariance[i * r + j];
  }
}

/// Brings each class to the pooled variance, or a loose one would dominate the pooled covariance.
/// Returns each class's factor on its covariance.
Values level_variances(Deviations& deviations, const ClassMembers& members, Index d,
                       double variance) {
  Values scales;
  double* row = deviations.rows.data();
  for (Index label = 0; label < std::ssize(members); ++label) {
    const Index count = std::ssize(members[label]);
    const auto freedom = static_cast<double>(std::max<Index>(count - 1, 0));
    const double scale =
        (deviations.squares[label] / variance + kScalePseudoCount) / (freedom + kScalePseudoCount);
    rescale(1 / std::sqrt(scale), count * d, row);
    row += count * d;
    // A new member also differs from the estimated mean by that mean's own error.
    scales.push_back(scale * (1 + 1 / (freedom + 1)));
  }
  return scales;
}

}  // namespace

TypicalityParameters describe_classes(const PlacedSpecimens& training, const ClassMembers& members,
                                      std::optional<double> whole_ridge,
                                      const DenseAlgebra& algebra) {
  Deviations deviations(training, members);
  const Index d = training.d;
  const Index m = training.m;
  const double variance = sum_of_squares(deviations.rows) / deviations.freedom + kLeastVariance;
  // With fewer specimens than coordinates, this is the mean of the eigenvalues that are not zero.
  double ridge = variance / static_cast<double>(training.n);

  TypicalityParameters classes;
  classes.scales = level_variances(deviations, members, d, variance);
  classes.means = std::move(deviations.means);
  Values rows = std::move(deviations.rows);
  Index r = d;
  if (training.k * m > kMostFullCoordinates) {
    const double total = sum_of_squares(rows);
    classes.basis = reduce_landmarks(rows, training, algebra);
    r = std::ssize(classes.basis) / d;
    const double outside = std::max(total - sum_of_squares(rows), 0.0) / deviations.freedom;
    // What lies outside the basis grows quickly with the number of specimens beyond those in it.
    ridge = whole_ridge.value_or(ridge + outside / static_cast<double>(d - r));
  }
  classes.residual_variance = ridge;

  // The first scatter matrix is the pooled one.
  const Index prior = std::max<Index>(r / kDirectionsPerSpecimen, 1);
  std::vector<Values> scatters(1, Values(r * r));
  Values counts{deviations.freedom};
  Values scatter(r * r);
  for (Index label = 0, first = 0; label < std::ssize(members); ++label) {
    const Index count = std::ssize(members[label]);
    const bool has_its_own = count > 1 && std::ssize(training.members[label]) > prior;
    classes.covariances.push_back(has_its_own ? std::ssize(scatters) : 0);
    if (count > 1) {
      const MatrixView own{&rows[first * r], count, r};
      algebra.multiply(own.transpose(), own, scatter.data());
      add_scaled(1, scatter.data(), r * r, scatters[0].data());
    }
    if (has_its_own) {
      scatters.push_back(scatter);
      counts.push_back(static_cast<double>(count - 1 + prior));
    }
    first += count;
  }
  const Values pooled = scatters[0];
  for (Index c = 0; c < std::ssize(scatters); ++c) {
    Values& covariance = scatters[c];
    const double borrowed = static_cast<double>(prior) / deviations.freedom;
    if (c > 0) add_scaled(borrowed, pooled.data(), r * r, covariance.data());
    rescale(1 / counts[c], r * r, covariance.data());
    share_between_axes(covariance, r, training.k - (d - r) / m, m);
    invert_cholesky(covariance.data(), r, ridge);
    classes.whitening.insert(classes.whitening.end(), covariance.begin(), covariance.end());
  }
  return classes;
}

}  // namespace kendall_ext
