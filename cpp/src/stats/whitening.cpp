#include "stats/whitening.hpp"

#include <Eigen/Cholesky>
#include <algorithm>
#include <numeric>

#include "linalg/small_products.hpp"
#include "stats/basis.hpp"
#include "stats/permutations.hpp"

namespace kendall_ext {

Whitening::Whitening(MatrixView covariance, std::span<const Index> groups, Index n, Runner& runner)
    : size_(Units(groups, n).count()), groups_(groups.begin(), groups.end()), runner_(runner) {
  if (groups.empty()) {
    groups_.resize(n);
    std::iota(groups_.begin(), groups_.end(), Index{0});
  }
  if (covariance.rows != size_ || covariance.columns != size_ ||
      std::ranges::max(groups_) != size_ - 1) {
    fail("The covariance must have a row and a column for each code in groups.");
  }
  factor_ = Buffer(size_ * size_);
  std::copy_n(covariance.data, factor_.size(), factor_.data());
  check_finite({factor_.data(), factor_.data() + factor_.size()}, "The covariance");
  Eigen::Map<Eigen::MatrixXd> matrix(factor_.data(), size_, size_);
  // Eigen stores columns, so its upper triangle is our lower one.
  if (!matrix.isApprox(matrix.transpose()) ||
      Eigen::LLT<Eigen::Ref<Eigen::MatrixXd>, Eigen::Upper>(matrix).info() != Eigen::Success) {
    fail("The covariance must be symmetric and positive definite.");
  }
}

Buffer Whitening::operator()(MatrixView rows) const {
  const Index width = rows.columns;
  Buffer result = row_means(rows, groups_, size_);
  const auto starts = row_starts(result.data(), size_, width);
  for (Index i = 0; i < size_; ++i) {  // Forward substitution.
    runner_.checkpoint();
    double* row = &result[i * width];
    rescale(-1, width, row);
    simd::routines().add_rows(starts.data(), &factor_[i * size_], i, width, row);
    rescale(-1 / factor_[i * size_ + i], width, row);
  }
  return result;
}

}  // namespace kendall_ext
