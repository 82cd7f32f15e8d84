#pragma once
#include <cstdint>
#include <span>
#include <vector>

#include "kendall_ext/svm.hpp"
#include "svm/variables.hpp"

// What a solver is given: a problem, and limits on its steps and its memory.

namespace kendall_ext {

/// @throws std::invalid_argument naming an option that is out of range.
void check_solver(const SolverOptions& options);

/// The doubles of cache that a solver of n variables can use within `megabytes`.
[[nodiscard]] Index cache_length(Index n, double megabytes);

/// The most steps that a problem of n variables may take.
[[nodiscard]] std::int64_t allowed_steps(const SolverOptions& options, Index n);

/// values[i] for each i in `subset`.
[[nodiscard]] std::vector<Index> pick(std::span<const Index> values, std::span<const Index> subset);

/// Some variables, and the shape of each.
struct Problem {
  std::vector<Index> ids;
  Variables variables;
};

}  // namespace kendall_ext
