#include "stats/pls_correlation.hpp"

#include <algorithm>
#include <cmath>

#include "linalg/small_products.hpp"
#include "stats/centred_block.hpp"
#include "support/random.hpp"

namespace kendall_ext {
namespace {

using Values = std::vector<double>;

/// One Lanczos iteration with full reorthogonalisation. Its caller applies the matrix.
class Krylov {
 public:
  explicit Krylov(const Values& start) : size_(std::ssize(start)), basis_(start) {}

  [[nodiscard]] const double* newest() const { return &basis_[basis_.size() - size_]; }

  /// Takes the matrix times newest(), and returns whether the leading eigenvector has converged.
  bool step(double* image, double tolerance) {
    diagonal_.push_back(inner(image, newest(), size_));
    for (int pass = 0; pass < 2; ++pass) {
      for (Index at = 0; at < std::ssize(basis_); at += size_) {
        remove_along(&basis_[at], size_, image);
      }
    }
    const double left = length(image, size_);
    const double value = solve();
    if (std::ssize(diagonal_) == size_ || left * weights_.back() <= tolerance * value) return true;
    rescale(1 / left, size_, image);
    basis_.insert(basis_.end(), image, image + size_);
    beside_.push_back(left);
    return false;
  }

  void write_eigenvector(double* out) const {
    std::fill_n(out, size_, 0.0);
    for (Index j = 0; j < std::ssize(weights_); ++j) {
      add_scaled(weights_[j], &basis_[j * size_], size_, out);
    }
  }

 private:
  /// Factorises shift·I − T as LDLᵀ, and returns whether it is positive definite.
  bool factorise(double shift) {
    for (Index j = 0; j < std::ssize(diagonal_); ++j) {
      const double fill = j == 0 ? 0 : beside_[j - 1] * beside_[j - 1] / pivots_[j - 1];
      pivots_[j] = shift - diagonal_[j] - fill;
      if (!(pivots_[j] > 0)) return false;
    }
    return true;
  }

  /// The leading eigenpair of the tridiagonal T, by bisection and inverse iteration. A full
  /// eigensolver at every step would cost more than the products with the data.
  double solve() {
    constexpr double kBracket = 1e-7;  // Each inverse iteration then gains about as many digits.
    constexpr int kInverseIterations = 3;
    const Index count = std::ssize(diagonal_);
    weights_.assign(count, 1);
    pivots_.resize(count);
    below_ = std::max(below_, diagonal_.back());
    if (count == 1) return above_ = below_;
    above_ = (std::max(above_, diagonal_.back()) + beside_.back()) * (1 + kBracket);
    while (above_ - below_ > kBracket * above_) {
      const double middle = (above_ + below_) / 2;
      (factorise(middle) ? above_ : below_) = middle;
    }
    factorise(above_);
    for (int round = 0; round < kInverseIterations; ++round) {
      for (Index j = 1; j < count; ++j) {
        weights_[j] += beside_[j - 1] / pivots_[j - 1] * weights_[j - 1];
      }
      for (Index j = count - 1; j >= 0; --j) {
        const double next = j + 1 < count ? beside_[j] * weights_[j + 1] : 0;
        weights_[j] = (weights_[j] + next) / pivots_[j];
      }
      rescale(1 / length(weights_.data(), count), count, weights_.data());
    }
    return below_;
  }

  Index size_;
  Values basis_;
  Values diagonal_;
  Values beside_;
  Values pivots_;
  Values weights_;    ///< The leading eigenvector of T, whose entries are all positive.
  double below_ = 0;  ///< Bounds on its eigenvalue.
  double above_ = 0;
};

}  // namespace

/// Each buffer has one row for each pairing in `open`.
struct PlsCorrelation::Batch {
  std::span<const Index> orders;
  std::vector<Index> open;
  Buffer x_axes;
  Buffer y_axes;
  Buffer s;
  Buffer t;  ///< In the order of X's rows.
};

PlsCorrelation::PlsCorrelation(MatrixView x, MatrixView y, const DenseAlgebra& algebra,
                               Runner& runner)
    : x_(x),
      y_(y),
      x_transposed_(transposed_copy(x.data, x.rows, x.columns)),
      y_transposed_(transposed_copy(y.data, y.rows, y.columns)),
      start_(y.columns),
      algebra_(algebra),
      runner_(runner) {
  // A random blend of the rows leans towards the directions in which they vary most.
  RandomStream random(0, 0);
  for (Index i = 0; i < y.rows; ++i) {
    add_scaled(random.uniform() - 0.5, y.data + i * y.columns, y.columns, start_.data());
  }
  rescale(1 / length(start_.data(), y.columns), y.columns, start_.data());
}

void PlsCorrelation::score(Batch& batch) const {
  const Index n = x_.rows;
  const Index count = std::ssize(batch.open);
  algebra_.multiply({batch.y_axes.data(), count, y_.columns}, {y_transposed_.data(), y_.columns, n},
                    batch.s.data());
  for (Index j = 0; j < count; ++j) {
    const Index* order = &batch.orders[batch.open[j] * n];
    for (Index i = 0; i < n; ++i) batch.t[j * n + i] = batch.s[j * n + order[i]];
  }
  algebra_.multiply({batch.t.data(), count, n}, x_, batch.x_axes.data());
  algebra_.multiply({batch.x_axes.data(), count, x_.columns}, {x_transposed_.data(), x_.columns, n},
                    batch.s.data());
}

void PlsCorrelation::operator()(std::span<const Index> orders, double tolerance,
                                double* out) const {
  const Index n = x_.rows;
  const Index q = y_.columns;
  const Index total = std::ssize(orders) / n;
  Batch batch{orders,
              first_indices(total),
              Buffer(total * x_.columns),
              Buffer(total * q),
              Buffer(total * n),
              Buffer(total * n)};
  std::vector<Krylov> searches(total, Krylov(start_));
  while (!batch.open.empty()) {
    const Index count = std::ssize(batch.open);
    for (Index j = 0; j < count; ++j) {
      std::copy_n(searches[batch.open[j]].newest(), q, &batch.y_axes[j * q]);
    }
    score(batch);
    for (Index j = 0; j < count; ++j) {
      const Index* order = &orders[batch.open[j] * n];
      for (Index i = 0; i < n; ++i) batch.t[j * n + order[i]] = batch.s[j * n + i];
    }
    algebra_.multiply({batch.t.data(), count, n}, y_, batch.y_axes.data());
    Index kept = 0;
    for (Index j = 0; j < count; ++j) {
      const Index which = batch.open[j];
      if (!searches[which].step(&batch.y_axes[j * q], tolerance)) batch.open[kept++] = which;
    }
    batch.open.resize(kept);
    runner_.checkpoint();
  }

  batch.open = first_indices(total);
  for (Index j = 0; j < total; ++j) searches[j].write_eigenvector(&batch.y_axes[j * q]);
  score(batch);
  for (Index j = 0; j < total; ++j) {
    const double norms = length(&batch.s[j * n], n) * length(&batch.t[j * n], n);
    out[j] =
        norms > 0 ? std::clamp(inner(&batch.s[j * n], &batch.t[j * n], n) / norms, 0.0, 1.0) : 0;
  }
}

}  // namespace kendall_ext
