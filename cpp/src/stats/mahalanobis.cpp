#include <algorithm>
#include <cmath>
#include <numeric>

#include "stats/basis.hpp"
#include "stats/split_statistics.hpp"

namespace kendall_ext {
namespace {

using Values = std::vector<double>;

/// Removes the common mean of some rows that have been weighted, and leaves them exchangeable.
void centre_weighted(double* rows, Index width, const Values& weights,
                     std::span<const Index> members) {
  if (members.empty()) return;
  Values own_weights;
  Values own;
  for (const Index i : members) {
    own_weights.push_back(weights[i]);
    own.insert(own.end(), rows + i * width, rows + (i + 1) * width);
  }
  InterceptReflection(own_weights).apply(own.data(), width);
  centre_rows(own.data(), std::ssize(members), width);
  for (Index at = 0; at < std::ssize(members); ++at) {
    std::copy_n(&own[at * width], width, rows + members[at] * width);
  }
}

/// Works in coordinates in which the total scatter is the identity. If e is the group's sum there,
/// scaled so that eeᵀ is the scatter between groups, the scatter within them is I − eeᵀ. James's
/// matrix is a multiple of A − eeᵀ, with A = I + κ·(the group's own scatter); Hotelling's has κ =
/// 0. With q = eᵀA⁻¹e, the Sherman–Morrison formula gives the quadratic form as q/(1 − q).
class Mahalanobis final : public SplitStatistic {
 public:
  Mahalanobis(MatrixView logs, Index dimension, Index size, bool pooled,
              const DenseAlgebra& algebra)
      : SplitStatistic(logs.rows, size) {
    whiten(logs, std::min({n() - 1, dimension, logs.columns}), algebra);
    saturated_ = dimension > n() - 2 && rank_ > 1;
    const auto a = static_cast<double>(size);
    const auto b = static_cast<double>(n() - size);
    const auto p = static_cast<double>(std::min(rank_, n() - 2));
    kappa_ = pooled ? 0 : b * (b - 1) / (a * (a - 1)) - 1;
    factor_ = pooled ? (a + b - p - 1) / p : contrast_scale() * b * (b - 1);
  }

  void score(std::span<const Index> groups, double bar, double* out) const override {
    Work work(group_size(), rank_);
    for (Index at = 0; at < std::ssize(groups); at += group_size()) {
      const Form form = form_of(&groups[at], bar, work);
      *out++ = form.singular ? form.q / (1 + form.q) : std::min(form.q, 1.0);
    }
  }

  [[nodiscard]] double statistic(std::span<const Index> group) const override {
    Work work(group_size(), rank_);
    const Form form = form_of(group.data(), kExactly, work);
    return factor_ * (form.singular ? form.q : odds(form.q));
  }

  [[nodiscard]] double flops() const override {
    return static_cast<double>((kappa_ > 0 ? 20 : 2) * group_size() * rank_);
  }

  [[nodiscard]] Index rank() const { return rank_; }

  /// The (n, rank) principal component scores, with each row divided by its distance from the
  /// other rows, and centred again. If two samples' covariances differ by a factor, such rows have
  /// one distribution, and can be permuted. The two rows of a pair are opposite, and stay so.
  [[nodiscard]] Buffer rows_of_equal_spread(std::span<const Index> paired) const {
    const auto count = static_cast<double>(n());
    // The distance is a Mahalanobis distance with the row left out. The ridge defines it in any
    // dimension.
    const double ridge = mean_square();
    Values weights(n());
    for (Index i = 0; i < n(); ++i) {
      double leverage = 0;
      for (Index j = 0; j < rank_; ++j) {
        const double value = whitened_[i * rank_ + j];
        leverage += value * value * scatter_[j] / (scatter_[j] + ridge);
      }
      weights[i] = leverage / (1 - 1 / count - leverage);
    }
    // A row at the mean, as is common in few dimensions, must not get an unbounded weight.
    constexpr double kFloor = 0.25;  // Of one dimension's share of the mean squared distance.
    const double least = kFloor * std::accumulate(weights.begin(), weights.end(), 0.0) /
                         (count * static_cast<double>(rank_));
    Buffer rows(n() * rank_);
    for (Index i = 0; i < n(); ++i) {
      weights[i] = 1 / std::sqrt(weights[i] + least);
      for (Index j = 0; j < rank_; ++j) {
        rows[i * rank_ + j] = weights[i] * whitened_[i * rank_ + j] * std::sqrt(scatter_[j]);
      }
    }
    std::vector<Index> unpaired;
    for (Index i = 0; i < n(); ++i) {
      if (!std::ranges::binary_search(paired, i)) unpaired.push_back(i);
    }
    centre_weighted(rows.data(), rank_, weights, unpaired);
    return rows;
  }

  /// Adds a multiple of the identity to the scatter. Without it, the directions that hardly vary
  /// count as much as any. Those hold effects of second order, as along the curves of slid
  /// landmarks, whose mean moves with the spread; and few pairs would leave the score constant.
  void add_ridge() {
    constexpr double kRidge =
        0.25;  // Of one row's scatter. More would hide shifts of low variance.
    const double ridge = kRidge * mean_square();
    Values factors(rank_);
    for (Index j = 0; j < rank_; ++j) factors[j] = std::sqrt(scatter_[j] / (scatter_[j] + ridge));
    for (Index i = 0; i < n(); ++i) {
      for (Index j = 0; j < rank_; ++j) whitened_[i * rank_ + j] *= factors[j];
    }
    saturated_ = false;
  }

 private:
  [[nodiscard]] double mean_square() const {
    return std::accumulate(scatter_.data(), scatter_.data() + rank_, 0.0) /
           static_cast<double>(n());
  }

  struct Form {
    double q;
    bool singular;  ///< Then q is the quadratic form itself.
  };

  struct Work {
    Work(Index size, Index rank)
        : rows(size), weights(size), residual(rank), direction(rank), image(rank) {}
    std::vector<const double*> rows;
    Values weights;
    Values residual;
    Values direction;
    Values image;
  };

  void whiten(MatrixView logs, Index most, const DenseAlgebra& algebra) {
    GramSpectrum spectrum = algebra.gram_spectrum(logs, most);
    // Smaller eigenvalues are rounding errors of the Gram matrix or of the logarithms.
    const double least = std::max(1e-13 * spectrum.values[0], 1e-29 * static_cast<double>(n()));
    rank_ = 1;
    while (rank_ < most && spectrum.values[rank_] > least) ++rank_;
    scatter_ = std::move(spectrum.values);
    if (spectrum.of_rows) {
      whitened_ = transposed_copy(spectrum.vectors.data(), rank_, n());
      return;
    }
    for (Index j = 0; j < rank_; ++j) {
      rescale(1 / std::sqrt(scatter_[j]), logs.columns, &spectrum.vectors[j * logs.columns]);
    }
    whitened_ = Buffer(n() * rank_);
    algebra.multiply(logs, {spectrum.vectors.data(), rank_, logs.columns, true}, whitened_.data());
  }

  Form form_of(const Index* members, double bar, Work& work) const {
    const Index size = group_size();
    double* e = work.residual.data();
    for (Index r = 0; r < size; ++r) work.rows[r] = &whitened_[members[r] * rank_];
    std::fill_n(work.weights.data(), size, std::sqrt(contrast_scale()));
    std::fill_n(e, rank_, 0.0);
    simd::routines().add_rows(work.rows.data(), work.weights.data(), size, rank_, e);
    if (!saturated_ || (rank_ < n() - 1 && inner(e, e, rank_) < 1 - 1e-9)) {
      return {solve(bar, work), false};
    }
    // With more dimensions than specimens ‖e‖ = 1, and the scatter within groups is singular. The
    // pseudo-inverse drops the part of the difference that is along its null vector.
    double weight = 0;
    for (Index j = 0; j < rank_; ++j) weight += e[j] * e[j] / scatter_[j];
    for (Index j = 0; j < rank_; ++j) e[j] -= e[j] / (scatter_[j] * weight);
    return {solve(bar / (1 - bar), work), true};
  }

  /// rᵀA⁻¹r for the r in work.residual, by conjugate gradients. They approach it from below, and
  /// since A ≥ I, no more than the squared residual is missing.
  double solve(double bar, Work& work) const {
    const Index size = group_size();
    double left = inner(work.residual.data(), work.residual.data(), rank_);
    if (kappa_ == 0) return left;
    double q = 0;
    work.direction = work.residual;
    for (Index step = 0; step < 10 * size + 10; ++step) {
      if (left <= 1e-16 * q || q >= bar || q + left < bar) break;
      for (Index r = 0; r < size; ++r) {
        work.weights[r] = kappa_ * inner(work.rows[r], work.direction.data(), rank_);
      }
      centre(size, 1, work.weights.data());
      work.image = work.direction;
      simd::routines().add_rows(work.rows.data(), work.weights.data(), size, rank_,
                                work.image.data());
      const double stride = left / inner(work.direction.data(), work.image.data(), rank_);
      q += stride * left;
      add_scaled(-stride, work.image.data(), rank_, work.residual.data());
      const double before = left;
      left = inner(work.residual.data(), work.residual.data(), rank_);
      rescale(left / before, rank_, work.direction.data());
      add_scaled(1, work.residual.data(), rank_, work.direction.data());
    }
    return q;
  }

  Index rank_ = 0;
  Values scatter_;   ///< The eigenvalues of the total scatter.
  Buffer whitened_;  ///< (n, rank)
  bool saturated_ = false;
  double kappa_ = 0;
  double factor_ = 0;
};

/// James's statistic, which scores splits on rows of equal spread. With few specimens for the
/// dimension, the statistic of the rows themselves mostly measures which sample varies more.
class James final : public SplitStatistic {
 public:
  James(MatrixView logs, Index dimension, Index size, std::span<const Index> paired,
        const DenseAlgebra& algebra)
      : SplitStatistic(logs.rows, size),
        raw_(logs, dimension, size, false, algebra),
        equalised_({raw_.rows_of_equal_spread(paired).data(), n(), raw_.rank()}, dimension, size,
                   false, algebra) {
    equalised_.add_ridge();
  }

  void score(std::span<const Index> groups, double bar, double* out) const override {
    equalised_.score(groups, bar, out);
  }
  [[nodiscard]] double statistic(std::span<const Index> group) const override {
    return raw_.statistic(group);
  }
  [[nodiscard]] double flops() const override { return equalised_.flops(); }

 private:
  Mahalanobis raw_;
  Mahalanobis equalised_;
};

}  // namespace

SplitStatisticPointer hotelling_statistic(MatrixView logs, Index dimension, Index group_size,
                                          const DenseAlgebra& algebra) {
  return std::make_unique<Mahalanobis>(logs, dimension, group_size, true, algebra);
}

SplitStatisticPointer james_statistic(MatrixView logs, Index dimension, Index group_size,
                                      std::span<const Index> paired, const DenseAlgebra& algebra) {
  return std::make_unique<James>(logs, dimension, group_size, paired, algebra);
}

}  // namespace kendall_ext
