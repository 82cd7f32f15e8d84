#include "stats/distance_model.hpp"

#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>
#include <algorithm>
#include <cmath>
#include <utility>

#include "stats/non_negative.hpp"

namespace kendall_ext {
namespace {

using Matrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
using Small = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, 0, kMaxDim, kMaxDim>;
using Vector = Eigen::VectorXd;
using Borrowed = Eigen::Map<const Matrix>;

// The widths of the Gaussians, in root mean square radii of the shape, rise from 0.07 to 2.7.
// Narrower ones act as the landmarks' own errors, and superimposition makes wider ones all alike.
constexpr Index kWidths = 10;
constexpr double kNarrowest = 0.07;
constexpr double kWidthRatio = 1.5;
constexpr Index kStretchedAxes = 3;  // The metric has a parameter for each pair of these.
// Of fitting the mixture, and adjusting the landmarks and the metric, in turn. About half of them
// go to reach the metric of a structure that is ten times as long as it is wide.
constexpr int kRounds = 8;

MatrixView view(const Matrix& a) { return {a.data(), a.rows(), a.cols()}; }

/// The square root of a covariance or its inverse. Variances count as at least `least`.
Small root_of(const Small& covariance, double least, bool inverse) {
  const Eigen::SelfAdjointEigenSolver<Small> solver(covariance);
  auto roots = solver.eigenvalues().cwiseMax(least).cwiseSqrt().eval();
  if (inverse) roots = roots.cwiseInverse();
  return solver.eigenvectors().lazyProduct(roots.asDiagonal() * solver.eigenvectors().transpose());
}

/// The centred mean shape in the coordinates of its principal axes, from the longest down.
Matrix on_principal_axes(ShapesView mean) {
  const Borrowed points(mean.data, mean.k, mean.m);
  Small scatter = Small::Zero(mean.m, mean.m);
  scatter += points.transpose().lazyProduct(points);
  const Eigen::SelfAdjointEigenSolver<Small> solver(scatter);
  return points.lazyProduct(solver.eigenvectors().rowwise().reverse());
}

/// Gaussian t is exp(rate·d²), for k points of unit centroid size.
double decay_rate(Index k, Index t) {
  return -static_cast<double>(k) / (2 * std::pow(kNarrowest * std::pow(kWidthRatio, t), 2));
}

/// Each Gaussian of the distances between the points, (kWidths, k²).
Matrix gaussians(const Matrix& points) {
  constexpr double kVanishing = -40;  // Smaller values would slow products down.
  const Index k = points.rows();
  const double steepest = decay_rate(k, 0);
  Matrix kernels(kWidths, k * k);
  for (Index i = 0; i < k; ++i) {
    for (Index j = 0; j <= i; ++j) {
      double exponent = steepest * (points.row(i) - points.row(j)).squaredNorm();
      for (Index t = 0; t < kWidths; ++t, exponent /= kWidthRatio * kWidthRatio) {
        kernels(t, i * k + j) = kernels(t, j * k + i) =
            exponent > kVanishing ? std::exp(exponent) : 0;
      }
    }
  }
  return kernels;
}

/// The model is PMP, where P = I − ZZᵀ removes the motions and M = Σₜ θₜMₜ. The last term holds the
/// errors EⱼEⱼᵀ. Since Z is narrow, the fit needs only MₜZ and (k, k) tables, never a whole term.
class DistanceModel {
 public:
  DistanceModel(const std::vector<double>& covariance, ShapesView mean, const ShapeChanges& changes,
                const DenseAlgebra& algebra)
      : k_(mean.k),
        m_(mean.m),
        algebra_(algebra),
        observed_(covariance.data(), k_ * m_, k_ * m_),
        z_(Borrowed(changes.motions().data, changes.motions().rows, k_ * m_).transpose()),
        a_(Borrowed(changes.projections().data(), k_ * m_, m_)),
        e_(a_),
        points_(on_principal_axes(mean)),
        kernels_(gaussians(points_)) {}

  /// Finds θ for the present metric, A and E.
  void fit_mixture() {
    const auto [terms_z, cores, gram, moments] = least_squares(kernels_);
    weights_ = non_negative_solution(gram, moments);

    const Index r = z_.cols();
    // PMP = M − ZHᵀ − HZᵀ, with H = MZ − Z(ZᵀMZ)/2.
    const Matrix mz = product({weights_.data(), 1, kWidths + 1}, view(terms_z));
    const Matrix core = product({weights_.data(), 1, kWidths + 1}, view(cores));
    h_ = Borrowed(mz.data(), k_ * m_, r) - product(view(z_), {core.data(), r, r}) / 2;
  }

  /// Rescales each landmark so that its covariance in the model moves to the observed one.
  void adjust_landmarks(Unevenness unevenness) {
    constexpr double kLeastVariance = 1e-8;  // Of the mean: it keeps unused directions as they are.
    const double least = kLeastVariance * observed_.diagonal().mean();
    const double shared = weights_.head(kWidths).sum();
    for (Index at = 0; at < k_ * m_; at += m_) {
      const Small a = a_.middleRows(at, m_);
      const Small e = e_.middleRows(at, m_);
      const Small motion = z_.middleRows(at, m_).lazyProduct(h_.middleRows(at, m_).transpose());
      const Small fitted = shared * a.lazyProduct(a.transpose()) +
                           weights_[kWidths] * e.lazyProduct(e.transpose()) - motion -
                           motion.transpose();
      const Small factor = root_of(observed_.block(at, at, m_, m_), least, false)
                               .lazyProduct(root_of(fitted, least, true));
      e_.middleRows(at, m_) = factor.lazyProduct(e);
      if (unevenness == Unevenness::variation) a_.middleRows(at, m_) = factor.lazyProduct(a);
    }
  }

  /// Changes the metric by a Gauss–Newton step. It invalidates θ.
  void adjust_metric() {
    constexpr double kDamping = 1e-4;   // Keeps a metric that the data leave open where it is.
    constexpr double kLongestStep = 4;  // In squared distances. The slopes hold no farther.
    if (m_ == 1 || !(weights_.head(kWidths).sum() > 0)) return;
    const Index axes = std::min(m_, kStretchedAxes);
    const Index count = axes * (axes + 1) / 2;
    auto [terms_z, cores, gram, moments] = least_squares(mixture_and_slopes(axes));
    gram.diagonal().segment(1, count).array() += kDamping * gram(0, 0);
    const Vector step = gram.ldlt().solve(moments);
    if (!(step[0] > 0) || !step.allFinite()) return;
    Small metric = Small::Identity(axes, axes);
    for (Index a = 0, term = 1; a < axes; ++a) {
      for (Index b = 0; b <= a; ++b) metric(a, b) += step[term++] / step[0];
    }
    const Eigen::SelfAdjointEigenSolver<Small> solver(metric);  // It reads the lower triangle.
    const auto roots =
        solver.eigenvalues().cwiseMax(1 / kLongestStep).cwiseMin(kLongestStep).cwiseSqrt().eval();
    const Small stretch = solver.eigenvectors() * roots.asDiagonal();
    points_.leftCols(axes) = points_.leftCols(axes).lazyProduct(stretch).eval();
    points_.normalize();
    kernels_ = gaussians(points_);
  }

  [[nodiscard]] std::vector<double> covariance() const {
    const Matrix mixture = product({weights_.data(), 1, kWidths}, view(kernels_));
    const Matrix motion = product(view(z_), view(h_).transpose());
    Matrix model = product(view(a_), view(a_).transpose());
    for (Index row = 0; row < k_ * m_; ++row) {
      const double* correlations = &mixture(0, row / m_ * k_);
      for (Index j = 0; j < k_; ++j) rescale(correlations[j], m_, &model(row, j * m_));
    }
    for (Index at = 0; at < k_ * m_; at += m_) {
      const auto e = e_.middleRows(at, m_);
      model.block(at, at, m_, m_) += weights_[kWidths] * e.lazyProduct(e.transpose());
    }
    model -= motion + motion.transpose();
    return {model.data(), model.data() + model.size()};
  }

 private:
  /// The least-squares problem with a term for each of some kernels, and a last one for the errors.
  struct Problem {
    Matrix terms_z;  ///< MₜZ, flattened into one row for each term.
    Matrix cores;    ///< ZᵀMₜZ, likewise.
    Eigen::MatrixXd gram;
    Vector moments;
  };

  [[nodiscard]] Problem least_squares(const Matrix& kernels) const {
    const Index count = kernels.rows() + 1;
    const Index r = z_.cols();
    Matrix terms_z = terms_times_motions(kernels);
    Matrix cores(count, r * r);
    for (Index t = 0; t < count; ++t) {
      algebra_.multiply(view(z_).transpose(), {&terms_z(t, 0), k_ * m_, r}, &cores(t, 0));
    }
    Eigen::MatrixXd gram = product(view(cores), view(cores).transpose()) -
                           2 * product(view(terms_z), view(terms_z).transpose());
    Vector moments = Vector::Zero(count);
    add_unprojected_products(kernels, gram, moments);
    return {std::move(terms_z), std::move(cores), std::move(gram), std::move(moments)};
  }

  /// f, and then its derivative by each entry in the lower triangle of the metric.
  [[nodiscard]] Matrix mixture_and_slopes(Index axes) const {
    Matrix weights(2, kWidths);
    for (Index t = 0; t < kWidths; ++t) {
      weights(0, t) = weights_[t];
      weights(1, t) = weights_[t] * decay_rate(k_, t);
    }
    const Matrix f = product(view(weights), view(kernels_));
    Matrix terms(1 + axes * (axes + 1) / 2, k_ * k_);
    terms.row(0) = f.row(0);
    for (Index a = 0, term = 1; a < axes; ++a) {
      for (Index b = 0; b <= a; ++b, ++term) {
        for (Index i = 0, at = 0; i < k_; ++i) {
          for (Index j = 0; j < k_; ++j, ++at) {
            terms(term, at) = (a == b ? 1 : 2) * f(1, at) * (points_(i, a) - points_(j, a)) *
                              (points_(i, b) - points_(j, b));
          }
        }
      }
    }
    return terms;
  }

  [[nodiscard]] Matrix product(MatrixView a, MatrixView b) const {
    Matrix out(a.transposed ? a.columns : a.rows, b.transposed ? b.rows : b.columns);
    algebra_.multiply(a, b, out.data());
    return out;
  }

  /// Multiplies each landmark's (m, r) rows of `in` by its matrix, or by the transpose of that.
  void times_landmarks(const Matrix& factors, bool transposed, const double* in,
                       double* out) const {
    const Index r = z_.cols();
    std::fill_n(out, k_ * m_ * r, 0.0);
    for (Index at = 0; at < k_ * m_; at += m_) {
      for (Index a = 0; a < m_; ++a) {
        for (Index b = 0; b < m_; ++b) {
          const double factor = transposed ? factors(at + b, a) : factors(at + a, b);
          add_scaled(factor, in + (at + b) * r, r, out + (at + a) * r);
        }
      }
    }
  }

  [[nodiscard]] Matrix terms_times_motions(const Matrix& kernels) const {
    const Index last = kernels.rows();
    Matrix terms_z(last + 1, z_.size());
    Matrix inside(k_, m_ * z_.cols());
    times_landmarks(a_, true, z_.data(), inside.data());
    const Matrix smoothed = product({kernels.data(), last * k_, k_}, view(inside));
    for (Index t = 0; t < last; ++t) {
      times_landmarks(a_, false, &smoothed(t * k_, 0), &terms_z(t, 0));
    }
    times_landmarks(e_, true, z_.data(), inside.data());
    times_landmarks(e_, false, inside.data(), &terms_z(last, 0));
    return terms_z;
  }

  /// Adds ⟨Mₜ, Mᵤ⟩ to the Gram matrix, and ⟨Mₜ, S⟩ to the moments.
  void add_unprojected_products(const Matrix& kernels, Eigen::MatrixXd& gram,
                                Vector& moments) const {
    const Index last = kernels.rows();
    const Matrix pairs = product(view(a_), view(a_).transpose());
    Vector norms = Vector::Zero(k_ * k_);
    Vector matches = Vector::Zero(k_ * k_);
    with_columns(m_, [&](auto, auto m) {
      for (Index row = 0; row < k_ * m; ++row) {
        for (Index j = 0, at = row / m * k_; j < k_; ++j, ++at) {
          const double* pair = &pairs(row, j * m);
          norms[at] += inner(pair, pair, m);
          matches[at] += inner(pair, observed_.data() + (row * k_ + j) * m, m);
        }
      }
    });
    for (Index t = 0; t < last; ++t) {
      const Vector weighted = kernels.row(t).transpose().cwiseProduct(norms);
      for (Index u = 0; u < last; ++u)
        gram(t, u) += inner(weighted.data(), &kernels(u, 0), k_ * k_);
      moments[t] += inner(matches.data(), &kernels(t, 0), k_ * k_);
    }
    for (Index at = 0; at < k_ * m_; at += m_) {
      const Matrix error = e_.middleRows(at, m_).lazyProduct(e_.middleRows(at, m_).transpose());
      const double overlap = error.cwiseProduct(pairs.block(at, at, m_, m_)).sum();
      gram.row(last).head(last) += overlap * kernels.col(0).transpose();  // f(0)
      gram.col(last).head(last) += overlap * kernels.col(0);
      gram(last, last) += error.squaredNorm();
      moments[last] += error.cwiseProduct(observed_.block(at, at, m_, m_)).sum();
    }
  }

  Index k_;
  Index m_;
  const DenseAlgebra& algebra_;
  Borrowed observed_;  ///< S
  Matrix z_;           ///< (km, r)
  Matrix a_;           ///< (km, m)
  Matrix e_;           ///< (km, m)
  Matrix points_;      ///< (k, m): the mean, stretched so that the metric is Euclidean.
  Matrix kernels_;     ///< (kWidths, k²)
  Vector weights_;     ///< θ
  Matrix h_;           ///< (km, r)
};

}  // namespace

std::vector<double> fit_distance_model(const std::vector<double>& covariance, ShapesView mean,
                                       const ShapeChanges& changes, Unevenness unevenness,
                                       const DenseAlgebra& algebra) {
  DistanceModel model(covariance, mean, changes, algebra);
  model.fit_mixture();
  for (int round = 1; round < kRounds; ++round) {
    model.adjust_landmarks(unevenness);
    model.adjust_metric();
    model.fit_mixture();
  }
  return model.covariance();
}

}  // namespace kendall_ext
