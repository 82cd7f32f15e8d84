#include "stats/split_statistics.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "stats/basis.hpp"
#include "stats/spread_shrinkage.hpp"
#include "support/checks.hpp"

namespace kendall_ext {
namespace {

using Values = std::vector<double>;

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
class Goodall : public SplitStatistic {
 public:
  Goodall(MatrixView logs, Index size, const DenseAlgebra& algebra)
      : SplitStatistic(logs.rows, size),
        logs_(logs),
        total_(inner(logs.data, logs.data, logs.rows * logs.columns)) {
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
    rescale(contrast_scale() / total_, count, out);
  }

  [[nodiscard]] double statistic(std::span<const Index> group) const override {
    double share = 0;
    score(group, kExactly, &share);
    return static_cast<double>(n() - 2) * odds(std::max(share, 0.0));
  }

  [[nodiscard]] double flops() const override {
    return static_cast<double>(2 * group_size() * std::min(n(), logs_.columns));
  }

 protected:
  [[nodiscard]] double total() const { return total_; }

 private:
  MatrixView logs_;
  double total_;
  std::unique_ptr<GroupSums> gram_;
};

/// The score compares the squared sum of the group with an estimate of its mean under the null
/// hypothesis, which is unbiased whatever the two spreads are. Without pairs it would rise with
/// Welch's statistic, but that the estimate is shrunk toward the one for equal spreads.
class Welch final : public Goodall {
 public:
  Welch(MatrixView logs, Index size, std::span<const Index> paired, const DenseAlgebra& algebra)
      : Goodall(logs, size, algebra), shares_(squared_row_lengths(logs)) {
    rescale(1 / total(), n(), shares_.data());
    double of_pairs = 0;
    for (const Index row : paired) of_pairs += std::exchange(shares_[row], 0);
    base_ = of_pairs / 2;
    const Index n_pairs = std::ssize(paired) / 2;
    const auto a = static_cast<double>(size - n_pairs);
    const auto b = static_cast<double>(n() - size - n_pairs);
    const double count = a + b;
    if (count <= 2) {  // Then all unpaired rows have one length.
      base_ += (1 - of_pairs) / 2;
      return;
    }
    // The weights of the unpaired rows' squared lengths, inside and outside the group.
    const double inside = b * (b - a / (count - 1)) / (count * (count - 2));
    const double outside = a * (a - b / (count - 1)) / (count * (count - 2));
    base_ += outside * (1 - of_pairs);
    slope_ = inside - outside;
    if (n_pairs > 0) return;
    pooled_mean_ = base_ + slope_ * a / count;
    const double imbalance = (b - a) * (b - a) / (a * b * count);
    const double deviation = LengthNoise(logs, algebra)() / ((count - 2) * contrast_scale());
    shrinkage_ = {imbalance, 1, deviation, Spreads::unknown};
  }

  void score(std::span<const Index> groups, double bar, double* out) const override {
    Goodall::score(groups, bar, out);
    for (Index at = 0; at < std::ssize(groups); at += group_size(), ++out) {
      const double share = share_of(groups.subspan(at, group_size()));
      const double mean = base_ + slope_ * share;
      const double excess =
          *out / contrast_scale() - mean + shrinkage_.ignored(mean - pooled_mean_);
      const double divisor = shrinkage_.divisor(std::max(mean, kLeastMean), pooled_mean_);
      *out = excess / (std::abs(excess) + divisor);
    }
  }

  /// Each sample's scatter follows from the share between them and its rows' squared lengths.
  [[nodiscard]] double statistic(std::span<const Index> group) const override {
    double between = 0;
    Goodall::score(group, kExactly, &between);
    const auto a = static_cast<double>(group_size());
    const auto b = static_cast<double>(n() - group_size());
    const double own = share_of(group);
    const double variance = std::max(own - between * b / (a + b), 0.0) / (a * (a - 1)) +
                            std::max(1 - own - between * a / (a + b), 0.0) / (b * (b - 1));
    const double difference = std::max(between, 0.0) * contrast_scale();
    return odds(difference / (difference + variance));
  }

 private:
  static constexpr double kLeastMean = 1e-14;  // Of the total: the rest is rounding error.

  [[nodiscard]] double share_of(std::span<const Index> group) const {
    double sum = 0;
    for (const Index member : group) sum += shares_[member];
    return sum;
  }

  Values shares_;  ///< Each unpaired row's share of the total sum of squares.
  double base_ = 0;
  double slope_ = 0;
  double pooled_mean_ = 1;  ///< For rows of one length. Without shrinkage it plays no part.
  SpreadShrinkage shrinkage_;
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

SplitStatisticPointer goodall_statistic(MatrixView logs, Index group_size,
                                        const DenseAlgebra& algebra) {
  return std::make_unique<Goodall>(logs, group_size, algebra);
}

SplitStatisticPointer welch_statistic(MatrixView logs, Index group_size,
                                      std::span<const Index> paired, const DenseAlgebra& algebra) {
  if (group_size == 1) return goodall_statistic(logs, group_size, algebra);
  return std::make_unique<Welch>(logs, group_size, paired, algebra);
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
