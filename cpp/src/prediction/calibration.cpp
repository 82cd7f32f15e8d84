#include "prediction/calibration.hpp"

#include <array>
#include <cmath>
#include <numeric>
#include <utility>

#include "kernel_methods/softmax.hpp"
#include "linalg/small_products.hpp"
#include "support/checks.hpp"
#include "support/scratch.hpp"

namespace kendall_ext {
namespace {

constexpr double kLeastProbability = 1e-12;  // What scikit-learn adds before taking a logarithm.

double interpolate(const CalibrationCurve& curve, double score) {
  const Index after = std::ranges::upper_bound(curve.x, score) - curve.x.begin();
  if (after == 0) return curve.y.front();
  if (after == std::ssize(curve.x)) return curve.y.back();
  const double share = (score - curve.x[after - 1]) / (curve.x[after] - curve.x[after - 1]);
  return std::lerp(curve.y[after - 1], curve.y[after], share);
}

void check_curve(const CalibrationCurve& curve, CalibrationMethod method) {
  check_finite(std::array{curve.a, curve.b, curve.beta}, "A calibration curve");
  if (method != CalibrationMethod::isotonic) return;
  check_finite(curve.x, "An isotonic curve");
  const auto is_probability = [](double y) { return y >= 0 && y <= 1 + 1e-5; };  // With rounding.
  if (curve.x.empty() || curve.x.size() != curve.y.size() || !std::ranges::is_sorted(curve.x) ||
      !std::ranges::all_of(curve.y, is_probability)) {
    fail("An isotonic curve must have rising knots, each with a probability.");
  }
}

/// A member, and where its classes stand among all.
class Member : public CalibratedMember {
 public:
  Member(CalibratedMember given, const std::vector<std::string>& classes)
      : CalibratedMember(std::move(given)) {
    const Index n_classes = std::ssize(classes);
    if (model.n_classes < 2 || model.n_classes > n_classes) {
      fail("Only a classifier can be calibrated, and only for its own classes.");
    }
    // Under a temperature, scikit-learn may have given the member codes in place of the labels.
    const bool tempered = method == CalibrationMethod::temperature;
    if (tempered && n_classes > 2) check_size(model.n_scores, n_classes, "A row of scores");
    for (Index c = 0; !tempered && c < model.n_classes; ++c) {
      const std::string& name = model.classes[c];
      places_.push_back(std::ranges::find(classes, name) - classes.begin());
      if (places_.back() == n_classes) fail("A calibrated model has the unknown class ", name, ".");
    }
    check_size(curves.size(), tempered || model.n_classes == 2 ? 1 : model.n_classes, "curves");
    for (const CalibrationCurve& curve : curves) check_curve(curve, method);
  }

  /// Turns one shape's scores into the probabilities of all classes.
  void calibrate(const double* scores, std::span<double> out) const {
    if (method == CalibrationMethod::temperature) return temper(scores, out);
    if (model.n_classes == 2) scores += model.n_scores - 1;  // That of the second class.
    if (out.size() == 2) {
      out[1] = probability(curves[0], scores[0]);
      out[0] = 1 - out[1];
      return;
    }
    std::ranges::fill(out, 0);
    for (Index c = 0; c < std::ssize(curves); ++c) {
      out[places_[c]] = probability(curves[c], scores[c]);
    }
    const double total = std::accumulate(out.begin(), out.end(), 0.0);
    for (double& value : out)
      value = total > 0 ? value / total : 1 / static_cast<double>(out.size());
  }

 private:
  [[nodiscard]] double probability(const CalibrationCurve& curve, double score) const {
    if (method == CalibrationMethod::isotonic) return std::min(interpolate(curve, score), 1.0);
    return 1 / (1 + std::exp(curve.a * score + curve.b));
  }

  void temper(const double* scores, std::span<double> out) const {
    for (Index c = 0; c < std::ssize(out); ++c) {
      const double score = model.n_scores > 1 ? scores[c] : c == 0 ? -scores[0] : scores[0];
      const bool logarithm = model.scores_are_probabilities;
      out[c] = curves[0].beta * (logarithm ? std::log(score + kLeastProbability) : score);
    }
    softmax(out);
  }

  std::vector<Index> places_;
};

void average(std::span<const Member> members, Index n_classes, ShapesView shapes,
             const Request& out, const Execution& execution) {
  const Index n = members[0].model.n_answers(shapes);
  const double share = 1 / static_cast<double>(members.size());
  Scratch<double> mean(n * n_classes);
  Scratch<double> own(n_classes);
  Scratch<double> p_values(out.typicality.size());
  std::ranges::fill(out.typicality, 0);
  for (const Member& member : members) {
    const Index width = member.model.n_scores;
    Scratch<double> scores(n * width);
    member.model.answer(shapes, {{.scores = scores, .typicality = p_values}, out.declined},
                        execution);
    if (out.declined != nullptr && *out.declined) return;
    for (Index i = 0; i < n; ++i) {
      member.calibrate(&scores[i * width], own);
      add_scaled(1, own.data(), n_classes, &mean[i * n_classes]);
    }
    add_scaled(share, p_values.data(), std::ssize(p_values), out.typicality.data());
  }
  for (double& value : mean) value /= static_cast<double>(members.size());
  write_probabilities(mean, n_classes, out);
}

}  // namespace

Predictor calibrated_predictor(std::vector<CalibratedMember> members,
                               std::vector<std::string> classes) {
  if (members.empty()) fail("The calibrated model is not fitted.");
  const Index n_classes = std::ssize(classes);
  const Predictor& first = members[0].model;
  Predictor result{.n_classes = n_classes,
                   .n_scores = n_classes,
                   .has_probabilities = true,
                   .scores_are_probabilities = true,
                   .has_typicality = true,
                   .takes_gaps = true,
                   .clip_length = first.clip_length,
                   .k = first.k,
                   .m = first.m,
                   .classes = std::move(classes)};
  std::vector<Member> checked;
  for (CalibratedMember& member : members) {
    const Predictor& model = member.model;
    if (model.k != result.k || model.m != result.m ||
        (model.clip_length > 0) != (result.clip_length > 0)) {
      fail("The members of the calibrated model take different inputs.");
    }
    result.has_typicality = result.has_typicality && model.has_typicality;
    result.takes_gaps = result.takes_gaps && model.takes_gaps;
    checked.emplace_back(std::move(member), result.classes);
  }
  result.answer = [all = std::move(checked), n_classes](ShapesView shapes, const Request& out,
                                                        const Execution& execution) {
    average(all, n_classes, shapes, out, execution);
  };
  return result;
}

}  // namespace kendall_ext
