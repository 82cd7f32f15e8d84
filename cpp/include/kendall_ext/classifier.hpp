#pragma once
#include <filesystem>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "kendall_ext/svm.hpp"

namespace kendall_ext {

/// A classifier from a model file, which may come from Python: a ShapeSVC, ShapeSVCCV,
/// ShapeKNeighborsClassifier or ShapeDiscriminant. A const object may be shared between threads.
class Classifier {
 public:
  /// @throws std::invalid_argument if the file is damaged or newer, or holds another model.
  /// @throws std::system_error if it cannot be read.
  explicit Classifier(const std::filesystem::path& path, const Execution& execution = {});

  /// The labels as text. predict() gives positions in this list.
  [[nodiscard]] const std::vector<std::string>& classes() const { return classes_; }
  [[nodiscard]] Index k() const { return k_; }
  [[nodiscard]] Index m() const { return m_; }

  /// A discriminant and a k-NN model take NaN for missing landmarks.
  [[nodiscard]] std::vector<Index> predict(ShapesView shapes,
                                           const Execution& execution = {}) const {
    return predict_(shapes, execution);
  }

 private:
  std::vector<std::string> classes_;
  Index k_ = 0;
  Index m_ = 0;
  std::function<std::vector<Index>(ShapesView, const Execution&)> predict_;
};

/// Saves a fit, atomically, as a file that Classifier reads and that Python loads as a ShapeSVC.
/// @param shapes, options what `fit` came from.
/// @param classes a name for each class.
void save_svc(const std::filesystem::path& path, const SvcFit& fit, ShapesView shapes,
              const SvcOptions& options, std::span<const std::string> classes);

}  // namespace kendall_ext
