#include "stats/distance_model.hpp"

#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>
#include <algorithm>
#include <cmath>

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
constexpr int kRounds = 5;  // Of fitting the mixture and adjusting the landmarks in turn.

MatrixView view(const Matrix& a) { return {a.data(), a.rows(), a.cols()}; }

/// The x ≥ 0 with the least xᵀGx − 2bᵀx, by Lawson and Hanson's active-set method.
Vector non_negative_solution(Eigen::MatrixXd gram, const Vector& b) {
  constexpr double kRidge = 1e-10;  // With few landmarks, several terms are the same.
  const Index size = b.size();
  gram.diagonal().array() += kRidge * gram.diagonal().maxCoeff();
  Vector x = Vector::Zero(size);
  Vector used = Vector::Zero(size);
  for (Index round = 0; round < 3 * size; ++round) {
    Index best = 0;
    const Vector gains = (b - gram * x).cwiseProduct(Vector::Ones(size) - used);
    if (!(gains.maxCoeff(&best) > kRidge * b.maxCoeff())) break;
    used[best] = 1;
    for (Index blocked = best; blocked >= 0;) {
      Eigen::MatrixXd part = used.asDiagonal() * gram * used.asDiagonal();
      part.diagonal() = gram.diagonal();
      const Vector target = part.llt().solve(b.cwiseProduct(used));
      double step = 1;
      blocked = -1;
      for (Index j = 0; j < size; ++j) {
        if (used[j] > 0 && target[j] < 0 && x[j] / (x[j] - target[j]) < step) {
          step = x[j] / (x[j] - target[j]);
          blocked = j;
        }
      }
      x = (x + step * (target - x)).cwiseMax(0);
      if (blocked >= 0) x[blocked] = used[blocked] = 0;
    }
  }
  return x;
}

/// The square root of a covariance or its inverse. Variances count as at least `least`.
Small root_of(const Small& covariance, double least, bool inverse) {
  const Eigen::SelfAdjointEigenSolver<Small> solver(covariance);
  auto roots = solver.eigenvalues().cwiseMax(least).cwiseSqrt().eval();
  if (inverse) roots = roots.cwiseInverse();
  return solver.eigenvectors().lazyProduct(roots.asDiagonal() * solver.eigenvectors().transpose());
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
        kernels_(kWidths, k_ * k_) {
    const Borrowed points(mean.data, k_, m_);
    for (Index i = 0; i < k_; ++i) {
      for (Index j = 0; j <= i; ++j) {
        const double squared = (points.row(i) - points.row(j)).squaredNorm();
        double exponent = -static_cast<double>(k_) * squared / (2 * kNarrowest * kNarrowest);
        for (Index t = 0; t < kWidths; ++t, exponent /= kWidthRatio * kWidthRatio) {
          constexpr double kVanishing = -40;  // Smaller values would slow products down.
          kernels_(t, i * k_ + j) = kernels_(t, j * k_ + i) =
              exponent > kVanishing ? std::exp(exponent) : 0;
        }
      }
    }
  }

  /// Finds θ for the present A and E.
  void fit_mixture() {
    const Matrix terms_z = terms_times_motions();
    const Index r = z_.cols();
    Matrix cores(kWidths + 1, r * r);  // ZᵀMₜZ
    for (Index t = 0; t <= kWidths; ++t) {
      algebra_.multiply(view(z_).transpose(), {&terms_z(t, 0), k_ * m_, r}, &cores(t, 0));
    }
    Eigen::MatrixXd gram = product(view(cores), view(cores).transpose()) -
                           2 * product(view(terms_z), view(terms_z).transpose());
    Vector moments = Vector::Zero(kWidths + 1);
    add_unprojected_products(gram, moments);
    weights_ = non_negative_solution(gram, moments);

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

  /// MₜZ, flattened into one row for each term.
  [[nodiscard]] Matrix terms_times_motions() const {
    Matrix terms_z(kWidths + 1, z_.size());
    Matrix inside(k_, m_ * z_.cols());
    times_landmarks(a_, true, z_.data(), inside.data());
    const Matrix smoothed = product({kernels_.data(), kWidths * k_, k_}, view(inside));
    for (Index t = 0; t < kWidths; ++t) {
      times_landmarks(a_, false, &smoothed(t * k_, 0), &terms_z(t, 0));
    }
    times_landmarks(e_, true, z_.data(), inside.data());
    times_landmarks(e_, false, inside.data(), &terms_z(kWidths, 0));
    return terms_z;
  }

  /// Adds ⟨Mₜ, Mᵤ⟩ to the Gram matrix, and ⟨Mₜ, S⟩ to the moments.
  void add_unprojected_products(Eigen::MatrixXd& gram, Vector& moments) const {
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
    for (Index t = 0; t < kWidths; ++t) {
      const Vector weighted = kernels_.row(t).transpose().cwiseProduct(norms);
      for (Index u = 0; u < kWidths; ++u)
        gram(t, u) += inner(weighted.data(), &kernels_(u, 0), k_ * k_);
      moments[t] += inner(matches.data(), &kernels_(t, 0), k_ * k_);
    }
    for (Index at = 0; at < k_ * m_; at += m_) {
      const Matrix error = e_.middleRows(at, m_).lazyProduct(e_.middleRows(at, m_).transpose());
      const double overlap = error.cwiseProduct(pairs.block(at, at, m_, m_)).sum();
      gram.row(kWidths).head(kWidths).array() += overlap;
      gram.col(kWidths).head(kWidths).array() += overlap;
      gram(kWidths, kWidths) += error.squaredNorm();
      moments[kWidths] += error.cwiseProduct(observed_.block(at, at, m_, m_)).sum();
    }
  }

  Index k_;
  Index m_;
  const DenseAlgebra& algebra_;
  Borrowed observed_;  ///< S
  Matrix z_;           ///< (km, r)
  Matrix a_;           ///< (km, m)
  Matrix e_;           ///< (km, m)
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
    model.fit_mixture();
  }
  return model.covariance();
}

}  // namespace kendall_ext
