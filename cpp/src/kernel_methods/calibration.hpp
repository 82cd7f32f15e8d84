#pragma once
#include <vector>

#include "kernel_methods/score_classes.hpp"

namespace kendall_ext {

struct Calibration {
  double confidence = 0;       ///< The factor on the logits with the least cross-entropy.
  double earned = 0;           ///< The same, less what luck would explain.
  std::vector<double> losses;  ///< Each known specimen's Brier score at `confidence`.
};

/// @param logits (n_classes, known specimens)
[[nodiscard]] Calibration calibrate(std::vector<double> logits, const ScoreClasses& classes);

}  // namespace kendall_ext
