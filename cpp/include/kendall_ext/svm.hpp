#pragma once
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "kendall_ext/kernels.hpp"

// Support vector machines on shapes. C, tol, epsilon and nu mean what they do in LIBSVM.
// `weights` is empty or has one non-negative number per specimen, which multiplies its C. A
// specimen of weight 0 takes no part, not even in an unset gamma, but keeps its index.

namespace kendall_ext {

/// The most classes that one-vs-one classification takes.
inline constexpr Index kMaxClasses = 1000;

struct SolverOptions {
  double tol = 1e-3;  ///< Stop when the most violating pair's KKT gap is below this.
  /// The most SMO steps for one problem. 0 means max(10⁷, 100n).
  std::int64_t max_iter = 0;
  double cache_size = 1024;  ///< MB for kernel values, over all threads. It changes no fit.
};

/// How a solve ended. Over several problems: the sum of the steps and the largest gap.
struct SolverReport {
  std::int64_t n_iter = 0;
  double gap = 0;
  bool converged = true;

  void include(const SolverReport& other);
};

struct SvcOptions {
  Kernel kernel = {};
  double C = 10;
  std::vector<double> class_weight = {};  ///< Empty, or a factor on C for each class.
  bool balanced = false;  ///< Multiplies C by n/(classes·class size), counting weights above 0.
  SolverOptions solver = {};
};

/// A one-vs-one classifier as plain arrays. Class pairs come in the order (0,1), (0,2), …, (1,2),
/// …. As in scikit-learn, a positive decision favours the first class of a pair, except with two
/// classes, where it favours class 1.
struct SvcParameters {
  Kernel kernel;                 ///< With gamma or divisor filled in.
  std::vector<Index> n_support;  ///< Support shapes of each class, which come class by class.
  /// Row-major (support shapes, classes − 1): y·α against each other class in turn.
  std::vector<double> coefficients;
  std::vector<double> intercept;  ///< One for each pair.
};

/// Predicts without holding a kernel matrix. A const object may be shared between threads.
class SvcModel {
 public:
  /// @throws std::invalid_argument if the arrays do not fit together.
  SvcModel(ShapesView support_shapes, const SvcParameters& parameters,
           const Execution& execution = {});

  [[nodiscard]] Index n_classes() const;

  /// The class with the largest decision_function, for each shape.
  [[nodiscard]] std::vector<Index> predict(ShapesView shapes,
                                           const Execution& execution = {}) const;

  /// With two classes (n): the decision. Otherwise (n, classes): each class's votes, plus a term
  /// within ±1/3 that grows with its summed decisions and so breaks ties.
  void decision_function(ShapesView shapes, std::span<double> out,
                         const Execution& execution = {}) const;

  /// The decision of each class pair, (n, pairs).
  void pair_decisions(ShapesView shapes, std::span<double> out,
                      const Execution& execution = {}) const;

 private:
  struct Impl;
  std::shared_ptr<const Impl> impl_;
};

struct SvcFit {
  SvcParameters parameters;
  std::vector<Index> support;         ///< The specimens that are support shapes.
  std::vector<double> class_weight;   ///< The factor on C that each class had.
  std::vector<SolverReport> reports;  ///< One for each class pair.

  /// The classifier, given the shapes that it was fitted to.
  [[nodiscard]] SvcModel model(ShapesView training_shapes, const Execution& execution = {}) const;
};

/// Fits a C-SVC to each pair of classes. A class without weight is kept, and never predicted.
/// @param labels each specimen's class, from 0 to n_classes − 1.
[[nodiscard]] SvcFit fit_svc(ShapesView shapes, std::span<const Index> labels, Index n_classes,
                             const SvcOptions& options = {}, std::span<const double> weights = {},
                             const Execution& execution = {});

struct SvrOptions {
  Kernel kernel = {};
  double C = 10;
  double epsilon = 0.1;  ///< Errors up to this cost nothing.
  SolverOptions solver = {};
};

struct OneClassOptions {
  Kernel kernel = {};
  double nu = 0.1;  ///< The share of new shapes to reject, and the least share of support shapes.
  SolverOptions solver = {};
  /// Empty, or a number for each specimen, equal for related ones. They are held out together.
  std::vector<Index> groups = {};
};

/// The function Σ coefficientsⱼ·kernel(x, supportⱼ) + intercept.
struct SvmFit {
  Kernel kernel;
  std::vector<Index> support;  ///< Never empty: a constant has one coefficient of 0.
  std::vector<double> coefficients;
  double intercept = 0;
  SolverReport report;

  /// The function, given the shapes that it was fitted to.
  [[nodiscard]] KernelExpansion model(ShapesView training_shapes,
                                      const Execution& execution = {}) const;
};

/// Fits an ε-insensitive regression.
[[nodiscard]] SvmFit fit_svr(ShapesView shapes, std::span<const double> targets,
                             const SvrOptions& options = {}, std::span<const double> weights = {},
                             const Execution& execution = {});

/// Fits a function that is negative for shapes unlike the given ones. The coefficients are
/// LIBSVM's. The intercept comes from held-out scores, so that about nu of genuine new shapes are
/// rejected.
[[nodiscard]] SvmFit fit_one_class(ShapesView shapes, const OneClassOptions& options = {},
                                   std::span<const double> weights = {},
                                   const Execution& execution = {});

}  // namespace kendall_ext
