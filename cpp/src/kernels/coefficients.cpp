#include "kernels/coefficients.hpp"

#include <algorithm>

#include "simd/routines.hpp"
#include "support/checks.hpp"

namespace kendall_ext {
namespace {

constexpr Index kFewOutputs = 6;

}  // namespace

Coefficients::Coefficients(std::span<const double> values, Index n_centres, Index n_outputs)
    : n_centres_(n_centres),
      width_(n_outputs <= kFewOutputs ? n_outputs : round_up(n_outputs, simd::kMaxLanes)),
      data_(n_centres * width_) {
  check_size(values.size(), n_centres * n_outputs, "coefficients");
  check_finite(values, "coefficients");
  std::fill_n(data_.data(), data_.size(), 0.0);
  const bool by_output = n_outputs <= kFewOutputs;
  for (Index j = 0; j < n_centres; ++j) {
    if (!by_output) rows_.push_back(data_.data() + j * width_);
    for (Index t = 0; t < n_outputs; ++t) {
      data_[by_output ? t * n_centres + j : j * width_ + t] = values[j * n_outputs + t];
    }
  }
}

void Coefficients::add(const double* kernel, Index first, Index count, double* sums) const {
  const simd::Routines& simd = simd::routines();
  if (!rows_.empty()) {
    simd.add_rows(rows_.data() + first, kernel, count, width_, sums);
    return;
  }
  for (Index t = 0; t < width_; ++t) {
    sums[t] += simd.dot(kernel, data_.data() + t * n_centres_ + first, count);
  }
}

}  // namespace kendall_ext
