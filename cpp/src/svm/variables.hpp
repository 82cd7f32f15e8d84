#pragma once
#include <span>
#include <utility>
#include <vector>

#include "simd/routines.hpp"
#include "support/memory.hpp"

namespace kendall_ext {

/// The variables β of the one dual problem behind classification, regression and novelty
/// detection:
///
///     maximise  targetᵀβ − ε‖β‖₁ − ½βᵀKβ   with  lower ≤ β ≤ upper  and  Σβ fixed.
///
/// β is y·α for a classifier and α − α* for a regression, which so needs n variables, not 2n: a
/// step just stops at the kink at 0. The gradient here is target − Kβ, without the ε term.
struct Variables {
  /// All at β = 0, with no room to move until bound() gives them some.
  Variables(std::span<const double> target, double kink_epsilon);

  /// A copy of some of `parent`'s variables.
  Variables(const Variables& parent, std::span<const Index> subset);

  [[nodiscard]] Index size() const { return std::ssize(beta); }
  [[nodiscard]] Index padded_size() const { return std::ssize(gradient); }

  void bound(Index i, double lowest, double highest);

  /// Sets βᵢ. The caller updates the gradient.
  void set(Index i, double value) {
    beta[i] = value;
    up[i] = value >= upper[i] ? -kNoRoom : value >= 0 ? -epsilon : epsilon;
    down[i] = value <= lower[i] ? kNoRoom : value > 0 ? -epsilon : epsilon;
  }

  /// Whether βᵢ lies strictly between its bounds and off the kink.
  [[nodiscard]] bool is_free(Index i) const { return up[i] == down[i]; }

  /// Where a step up or down from βᵢ has to stop.
  [[nodiscard]] double ceiling(Index i) const { return beta[i] < 0 ? 0 : upper[i]; }
  [[nodiscard]] double floor(Index i) const { return beta[i] > 0 ? 0 : lower[i]; }

  /// Puts variables that rounding has left just off a bound onto it. Otherwise they would count
  /// as free, and move the intercept to one end of its interval.
  void settle();

  /// The largest slope of a step up, and the smallest of a step down.
  [[nodiscard]] std::pair<double, double> extremes() const;

  /// The mean slope of the free variables or, without any, the middle of the optimal interval.
  [[nodiscard]] double intercept() const;

  static constexpr double kNoRoom = __builtin_inf();

  double epsilon;
  std::vector<double> beta;
  std::vector<double> lower;
  std::vector<double> upper;
  std::vector<double> gradient;  ///< This and the next two are padded, as in simd::DualState.
  std::vector<double> up;
  std::vector<double> down;
};

/// The variables that belong to some violating pair, and the free ones. The others would not move
/// in the next steps, so the solver can shrink the problem to these.
[[nodiscard]] std::vector<Index> active_set(const Variables& variables,
                                            const simd::Extremes& extremes);

/// At most `size` variables in ascending order: up to half of them free ones from the `previous`
/// set, and then the worst violators in each direction.
[[nodiscard]] std::vector<Index> working_set(const Variables& variables,
                                             const simd::Extremes& extremes,
                                             std::span<const Index> previous, Index size);

}  // namespace kendall_ext
