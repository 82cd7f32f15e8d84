#pragma once
#include <string>
#include <vector>

#include "prediction/predictor.hpp"

// scikit-learn's CalibratedClassifierCV, as far as it predicts.

namespace kendall_ext {

enum class CalibrationMethod { sigmoid, isotonic, temperature };

/// The map from a score s to a probability. A method reads only its own fields.
struct CalibrationCurve {
  double a = 0;  ///< Sigmoid: 1/(1 + exp(a·s + b)).
  double b = 0;
  std::vector<double> x = {};  ///< Isotonic: the rising knots of a broken line, level outside them.
  std::vector<double> y = {};
  double beta = 1;  ///< Temperature: the softmax of beta times all scores.
};

struct CalibratedMember {
  Predictor model;  ///< It may lack classes that its training fold lacked.
  CalibrationMethod method;
  std::vector<CalibrationCurve> curves;  ///< One for each score, or one for a temperature.
};

/// The mean of the members' probabilities, and of their typicalities if all have them.
/// @throws std::invalid_argument if the parts do not fit together.
[[nodiscard]] Predictor calibrated_predictor(std::vector<CalibratedMember> members,
                                             std::vector<std::string> classes);

}  // namespace kendall_ext
