#pragma once
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "kendall_ext/svm.hpp"

namespace kendall_ext {

struct Predictor;

/// Where to write the answers for n shapes, row-major. Those that are left empty are not computed.
struct Outputs {
  std::span<Index> labels = {};          ///< (n): positions in classes().
  std::span<double> scores = {};         ///< (n, n_scores())
  std::span<double> probabilities = {};  ///< (n, classes)
  std::span<double> typicality = {};     ///< (n): the p-value of each shape in its class.
};

/// A model from a file, which may come from Python, and answers as it does there: a ShapeSVC,
/// ShapeSVCCV, ShapeDiscriminant, ShapeKNeighborsClassifier, ShapeOneClassSVM, ShapeSVR or
/// ShapeKernelRidge. It may be calibrated, and follow LandmarkImputer, GPA and StackFrames in a
/// pipeline. A const object may be shared between threads. For live frames, see session.hpp.
class Classifier {
 public:
  /// @throws std::invalid_argument if the file is damaged or newer, or holds another model or step,
  ///   which the message names.
  /// @throws std::system_error if it cannot be read.
  explicit Classifier(const std::filesystem::path& path, const Execution& execution = {});

  /// The labels as text. A one-class model has "-1" (outside) and "1", and a regression has none.
  [[nodiscard]] const std::vector<std::string>& classes() const;

  /// The layout of one shape, or of one frame of a clip.
  [[nodiscard]] Index k() const;
  [[nodiscard]] Index m() const;

  /// The scores are those of Python's decision_function, which gives one for two classes: it is
  /// positive for the second. A k-NN or calibrated model's are its probabilities, and a
  /// regression's are its estimates.
  [[nodiscard]] Index n_scores() const;

  [[nodiscard]] bool has_probabilities() const;
  [[nodiscard]] bool has_typicality() const;

  /// Whether shapes may have NaN for missing landmarks: in a discriminant, a k-NN model, or after
  /// an imputer. For clips, whether a landmark may be missing from every frame.
  [[nodiscard]] bool takes_gaps() const;

  /// The median number of frames of the training clips, or 0 in a model without StackFrames.
  [[nodiscard]] Index clip_length() const;

  /// Answers for each shape. A model of clips takes the shapes as the frames of one, so n is 1.
  /// @throws SpecimenError for a shape that the model cannot answer for.
  /// @throws std::invalid_argument if an output has the wrong size, or the model lacks it.
  void evaluate(ShapesView shapes, const Outputs& out, const Execution& execution = {}) const;

  /// The labels alone, as positions in classes().
  [[nodiscard]] std::vector<Index> predict(ShapesView shapes,
                                           const Execution& execution = {}) const;

 private:
  friend class Session;
  std::shared_ptr<const Predictor> predictor_;
};

/// Saves a fit, atomically, as a file that Classifier reads and that Python loads as a ShapeSVC.
/// @param shapes, options what `fit` came from.
/// @param classes a name for each class.
void save_svc(const std::filesystem::path& path, const SvcFit& fit, ShapesView shapes,
              const SvcOptions& options, std::span<const std::string> classes);

}  // namespace kendall_ext
