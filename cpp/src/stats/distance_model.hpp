#pragma once
#include <cstdint>
#include <vector>

#include "stats/centred_block.hpp"

namespace kendall_ext {

/// What may differ from one landmark to the next, in amount and direction.
enum class Unevenness : std::uint8_t {
  variation,  ///< All of its variation.
  error,      ///< Only the part that it shares with no other landmark.
};

/// The covariance of shapes without modules that is nearest, by least squares, to a given one.
///
/// Before superimposition and sliding, landmarks i and j have the covariance f(dᵢⱼ)·AᵢAⱼᵀ, where d
/// is their distance in the mean shape, and each has an error of its own. f is any mixture of
/// Gaussians, which by Schoenberg's theorem covers the usual families of spatial correlation.
/// The distance is in a fitted metric, so correlation may reach farther in some directions than in
/// others (geometric anisotropy). The (m, m) matrices A, or the errors, are adjusted to each
/// landmark's own covariance.
/// @param covariance row-major (km, km), of vectors that `changes` has projected. So is the result.
[[nodiscard]] std::vector<double> fit_distance_model(const std::vector<double>& covariance,
                                                     ShapesView mean, const ShapeChanges& changes,
                                                     Unevenness unevenness,
                                                     const DenseAlgebra& algebra);

}  // namespace kendall_ext
