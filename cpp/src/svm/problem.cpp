#include "svm/problem.hpp"

#include <algorithm>

#include "support/checks.hpp"

namespace kendall_ext {

void SolverReport::include(const SolverReport& other) {
  n_iter += other.n_iter;
  gap = std::max(gap, other.gap);
  converged = converged && other.converged;
}

void check_solver(const SolverOptions& options) {
  check_positive(options.tol, "tol");
  check_positive(options.cache_size, "cache_size");
  check_non_negative(static_cast<double>(options.max_iter), "max_iter");
}

Index cache_length(Index n, double megabytes) {
  const auto padded = static_cast<double>(round_up(n, simd::kMaxLanes));
  return static_cast<Index>(std::min(1.5 * padded * padded, megabytes * 1024 * 1024 / 8));
}

std::int64_t allowed_steps(const SolverOptions& options, Index n) {
  return options.max_iter > 0 ? options.max_iter : std::max<std::int64_t>(10'000'000, 100 * n);
}

std::vector<Index> pick(std::span<const Index> values, std::span<const Index> subset) {
  std::vector<Index> picked(subset.size());
  std::ranges::transform(subset, picked.begin(), [&](Index i) { return values[i]; });
  return picked;
}

}  // namespace kendall_ext
