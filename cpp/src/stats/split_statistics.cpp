#include "stats/split_statistics.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "support/checks.hpp"

namespace kendall_ext {
namespace {

using Values = std::vector<double>;

constexpr double kExactly = std::numeric_limits<double>::quiet_NaN();

/// N/(ab), which turns the squared sum of a centred group into the sum of squares between groups.
double contrast_scale(const SplitStatistic& split) {
  return static_cast<double>(split.n()) /
         static_cast<double>(split.group_size() * (split.n() - split.group_size()));
}

/// share/(1 − share), infinite where the difference is rounding error.
double odds(double share) {
  return 1 - share > 1e-14 ? share / (1 - share) : std::numeric_limits<double>::infinity();
}

/// The sums of a symmetric (n, n) matrix over the pairs within groups. It keeps the upper triangle
/// in narrow strips, each of which stays in cache for all the groups.
class GroupSums {
 public:
  GroupSums(const double* matrix, Index n)
      : n_(n), strips_(kStrip * kStrip * ceil_div(n, kStrip) * (ceil_div(n, kStrip) + 1) / 2) {
    double* out = strips_.data();
    for (Index left = 0; left < n; left += kStrip) {
      for (Index i = 0; i < left + kStrip; ++i) {
        for (Index j = left; j < left + kStrip; ++j) {
          *out++ = j >= n || i > j ? 0 : (i == j ? 1 : 2) * matrix[i * n + j];
        }
      }
    }
  }

  void operator()(std::span<const Index> groups, Index size, double* out) const {
    const Index count = std::ssize(groups) / size;
    std::fill_n(out, count, 0.0);
    std::vector<Index> passed(count);  // Each group's members before the strip.
    std::vector<const double*> rows(size);
    const Values ones(size, 1.0);
    const double* strip = strips_.data();
    for (Index left = 0; left < n_; left += kStrip, strip += left * kStrip) {
      for (Index g = 0; g < count; ++g) {
        const Index* members = &groups[g * size];
        Index used = passed[g];
        while (used < size && members[used] < left + kStrip) ++used;
        if (used == passed[g]) continue;
        for (Index r = 0; r < used; ++r) rows[r] = strip + members[r] * kStrip;
        std::array<double, kStrip> sums{};
        simd::routines().add_rows(rows.data(), ones.data(), used, kStrip, sums.data());
        for (; passed[g] < used; ++passed[g]) out[g] += sums[members[passed[g]] - left];
      }
    }
  }

 private:
  static constexpr Index kStrip = 32;
  Index n_;
  Buffer strips_;
};

/// The score is the share of the total sum of squares that lies between the groups.
class Goodall final : public SplitStatistic {
 public:
  Goodall(const TangentSample& sample, Index size, const DenseAlgebra& algebra)
      : SplitStatistic(sample.logs.n(), size),
        logs_(sample.matrix()),
        total_(sample.sum_of_squares) {
    if (logs_.columns <= n()) return;
    Buffer gram(n() * n());
    algebra.multiply(logs_, logs_.transpose(), gram.data());
    gram_ = std::make_unique<GroupSums>(gram.data(), n());
  }

  void score(std::span<const Index> groups, double, double* out) const override {
    const Index size = group_size();
    const Index count = std::ssize(groups) / size;
    if (gram_) {
      (*gram_)(groups, size, out);
    } else {
      std::vector<const double*> rows(size);
      const Values ones(size, 1.0);
      Values sum;
      for (Index g = 0; g < count; ++g) {
        for (Index r = 0; r < size; ++r)
          rows[r] = logs_.data + groups[g * size + r] * logs_.columns;
        sum.assign(logs_.columns, 0.0);
        simd::routines().add_rows(rows.data(), ones.data(), size, logs_.columns, sum.data());
        out[g] = inner(sum.data(), sum.data(), logs_.columns);
      }
    }
    rescale(contrast_scale(*this) / total_, count, out);
  }

  [[nodiscard]] double statistic(std::span<const Index> group) const override {
    double share = 0;
    score(group, kExactly, &share);
    return static_cast<double>(n() - 2) * odds(std::max(share, 0.0));
  }

  [[nodiscard]] double flops() const override {
    return static_cast<double>(2 * group_size() * std::min(n(), logs_.columns));
  }

 private:
  MatrixView logs_;
  double total_;
  std::unique_ptr<GroupSums> gram_;
};

/// Works in coordinates in which the total scatter is the identity. If e is the group's sum there,
/// scaled so that eeᵀ is the scatter between groups, the scatter within them is I − eeᵀ. James's
/// matrix is a multiple of A − eeᵀ, with A = I + κ·(the group's own scatter); Hotelling's has κ =
/// 0. With q = eᵀA⁻¹e, the Sherman–Morrison formula gives the quadratic form as q/(1 − q).
class Mahalanobis final : public SplitStatistic {
 public:
  Mahalanobis(const TangentSample& sample, Index size, bool pooled, const DenseAlgebra& algebra)
      : SplitStatistic(sample.logs.n(), size) {
    const Index dimension = sample.logs.space().dimension();
    whiten(sample.matrix(), std::min(n() - 1, dimension), algebra);
    saturated_ = dimension > n() - 2 && rank_ > 1;
    const auto a = static_cast<double>(size);
    const auto b = static_cast<double>(n() - size);
    const auto p = static_cast<double>(std::min(rank_, n() - 2));
    kappa_ = pooled ? 0 : b * (b - 1) / (a * (a - 1)) - 1;
    factor_ = pooled ? (a + b - p - 1) / p : contrast_scale(*this) * b * (b - 1);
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

 private:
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
    std::fill_n(work.weights.data(), size, std::sqrt(contrast_scale(*this)));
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

/// On the doubly centred kernel matrix, the sums within one group, within the other and between
/// them are equal up to sign. The score is the statistic over the variance in feature space.
class Mmd final : public SplitStatistic {
 public:
  Mmd(const Buffer& centred, Index count, Index size, Values diagonal)
      : SplitStatistic(count, size),
        sums_(centred.data(), count),
        diagonal_(std::move(diagonal)),
        trace_(std::accumulate(diagonal_.begin(), diagonal_.end(), 0.0)) {}

  void score(std::span<const Index> groups, double, double* out) const override {
    sums_(groups, group_size(), out);
    const auto a = static_cast<double>(group_size());
    const auto b = static_cast<double>(n() - group_size());
    for (Index at = 0; at < std::ssize(groups); at += group_size(), ++out) {
      double own = 0;
      for (const Index member : groups.subspan(at, group_size())) own += diagonal_[member];
      const double mmd = (*out - own) / (a * (a - 1)) + (*out - (trace_ - own)) / (b * (b - 1)) +
                         2 * *out / (a * b);
      *out = mmd * (a + b) / trace_;
    }
  }

  [[nodiscard]] double statistic(std::span<const Index> group) const override {
    double relative = 0;
    score(group, kExactly, &relative);
    return relative * trace_ / static_cast<double>(n());
  }

  [[nodiscard]] double flops() const override { return static_cast<double>(group_size() * n()); }

 private:
  GroupSums sums_;
  Values diagonal_;
  double trace_;
};

}  // namespace

SplitStatisticPointer goodall_statistic(const TangentSample& sample, Index group_size,
                                        const DenseAlgebra& algebra) {
  return std::make_unique<Goodall>(sample, group_size, algebra);
}

SplitStatisticPointer mahalanobis_statistic(const TangentSample& sample, Index group_size,
                                            bool pooled, const DenseAlgebra& algebra) {
  return std::make_unique<Mahalanobis>(sample, group_size, pooled, algebra);
}

SplitStatisticPointer mmd_statistic(Buffer kernel, Index n, Index group_size) {
  const auto count = static_cast<double>(n);
  const double offset = kernel[0];  // Taken off first, since the values may all be near it.
  Values means(n);
  for (Index i = 0; i < n; ++i) {
    for (Index j = 0; j < n; ++j) kernel[i * n + j] -= offset;
    add_scaled(1 / count, &kernel[i * n], n, means.data());
  }
  const double mean = std::accumulate(means.begin(), means.end(), 0.0) / count;
  Values diagonal(n);
  for (Index i = 0; i < n; ++i) {
    for (Index j = i; j < n; ++j) kernel[i * n + j] += mean - means[i] - means[j];
    diagonal[i] = kernel[i * n + i];
  }
  const double variance = std::accumulate(diagonal.begin(), diagonal.end(), 0.0) / count;
  if (!(variance > 1e-14 * std::abs(offset)) || std::isinf(variance)) {
    fail("The shapes in X and Y do not vary under this kernel.");
  }
  return std::make_unique<Mmd>(kernel, n, group_size, std::move(diagonal));
}

}  // namespace kendall_ext
