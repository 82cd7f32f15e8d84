#pragma once
#include <optional>
#include <span>
#include <vector>

#include "kendall_ext/execution.hpp"
#include "kendall_ext/views.hpp"

// How well a shape fits a class, as a conformal p-value: its Mahalanobis distance from the class is
// ranked among those that the training specimens had when they were held out.

namespace kendall_ext {

struct TypicalityOptions {
  /// Named, since GCC 12 takes a copy of a bare nullopt for a read of what is not initialised.
  static constexpr std::optional<int> kNoAxis = std::nullopt;

  bool allow_reflection = false;    ///< Whether mirror images are one shape.
  double size_weight = 0;           ///< Above 0, an unusual size counts too.
  double orientation_weight = 0;    ///< Above 0, an unusual orientation counts too.
  std::optional<int> up = kNoAxis;  ///< The vertical axis. A turn about it never counts.
};

/// The classes as Gaussian clouds, in row-major arrays. A shape has d coordinates: the k·m of its
/// preshape Z, turned to face the class's pole P, and √size_weight times its log centroid size. If
/// orientation counts, √orientation_weight times the (m, m) ZᵀP follows, or its row `up`.
struct TypicalityParameters {
  std::vector<double> poles;  ///< (classes, k, m): unit-size mean shapes that face one way.
  std::vector<double> means;  ///< (classes, d)
  /// (r, d): the orthonormal directions in which covariances are modelled. Empty if r = d.
  std::vector<double> basis;
  /// (covariances, r, r): their inverse Cholesky factors. The first is the pooled covariance.
  std::vector<double> whitening;
  std::vector<Index> covariances;  ///< Which of them each class has.
  std::vector<double> scales;      ///< Each class's factor on its covariance.
  double residual_variance = 1;    ///< In each direction outside the basis.
  std::vector<double> distances;   ///< Of the held-out training specimens, rising.
};

/// One number from 0 for each training specimen.
struct TypicalityLabels {
  std::span<const Index> labels;    ///< Its class. No class is skipped.
  std::span<const Index> assigned;  ///< The class that a classifier without it gave it.
  std::span<const Index> folds;     ///< Equal for related specimens, which are held out together.
};

/// @throws std::invalid_argument if all specimens are in one fold.
[[nodiscard]] TypicalityParameters fit_typicality(ShapesView shapes, const TypicalityLabels& labels,
                                                  const TypicalityOptions& options = {},
                                                  const Execution& execution = {});

/// A const object may be shared between threads.
class Typicality {
 public:
  /// @throws std::invalid_argument if the arrays do not fit together.
  Typicality(Index k, Index m, TypicalityParameters parameters, const TypicalityOptions& options);

  [[nodiscard]] Index n_classes() const { return std::ssize(parameters_.scales); }

  /// Writes the p-value of each complete shape as a member of the class it was assigned to.
  void evaluate(ShapesView shapes, std::span<const Index> assigned, std::span<double> out,
                const Execution& execution = {}) const;

 private:
  [[nodiscard]] double p_value(double distance) const;

  Index k_;
  Index m_;
  TypicalityParameters parameters_;
  TypicalityOptions options_;
  double tail_count_ = 0;  ///< How many of the largest distances the tail is fitted to.
  double tail_sum_ = 0;    ///< The sum of their logarithms' excesses over the next one.
};

}  // namespace kendall_ext
