#pragma once
#include <span>
#include <string_view>

#include "geometry/mean.hpp"
#include "kendall_ext/linear_algebra.hpp"

namespace kendall_ext {

/// A sample as its logarithms at its Fréchet mean, where every linear method starts.
struct TangentSample {
  /// @throws std::invalid_argument if the shapes do not vary.
  TangentSample(ShapesView shapes, std::string_view name, const MeanOptions& options,
                Runner& runner);

  [[nodiscard]] MatrixView matrix() const { return {logs[0], logs.n(), logs.space().size()}; }

  Preshapes logs;
  MeanResult mean;
  double sum_of_squares;  ///< Of the distances from the mean.
};

/// Writes Exp(base, Σⱼ (weights[i][j] − offset[j])·vectors[j]) for each row i of the weights.
/// @param offset one for each vector, or none.
void exp_of_combinations(ShapesView base, ShapesView vectors, std::span<const double> weights,
                         std::span<const double> offset, std::span<double> out,
                         const Execution& execution);

}  // namespace kendall_ext
