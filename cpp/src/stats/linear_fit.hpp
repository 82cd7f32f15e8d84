#pragma once
#include <optional>
#include <span>
#include <vector>

#include "kendall_ext/linear_model.hpp"
#include "stats/basis.hpp"
#include "stats/whitening.hpp"

namespace kendall_ext {

/// The least-squares fit of a design. Its rows are the specimens, or with a covariance the whitened
/// groups. A subspace of the model is given by coordinates in `model()`, so it costs nothing in n.
class LinearFit {
 public:
  /// The arguments must outlive it.
  /// @throws std::invalid_argument for a malformed design, confounded terms or no residuals.
  LinearFit(MatrixView responses, const LinearDesign& design, const DenseAlgebra& algebra,
            Runner& runner);

  [[nodiscard]] const LinearDesign& design() const { return design_; }
  [[nodiscard]] bool is_whitened() const { return whitening_.has_value(); }

  /// A basis of the design's columns. Its first vector is along the intercept.
  [[nodiscard]] const Basis& model() const { return model_; }

  /// The responses. Where they far outnumber the rows, they are turned onto as many axes as rows.
  [[nodiscard]] MatrixView rows() const { return rows_; }

  /// (model's rank, p): the coordinates of `rows()`.
  [[nodiscard]] MatrixView fitted() const { return {fitted_.data(), model_.rank(), rows_.columns}; }

  [[nodiscard]] double residual_ss() const { return residual_ss_; }
  [[nodiscard]] double total_ss() const { return total_ss_; }
  [[nodiscard]] double sum_of_squares(const Basis& subspace) const;

  /// A value for each specimen as a value for each row.
  [[nodiscard]] std::vector<double> to_rows(std::vector<double> column) const;

  [[nodiscard]] Basis term_subspace(Index term, SumOfSquares type) const;
  [[nodiscard]] Basis contrast_subspace(std::span<const double> weights) const;

  /// (1 + c, p)
  [[nodiscard]] std::vector<double> coefficients() const;

 private:
  void add_column(std::vector<double> column);
  [[noreturn]] void fail_confounded(std::vector<double> coordinates) const;
  void back_substitute(double* coordinates, Index width) const;
  void reduce_responses();

  const LinearDesign& design_;
  const DenseAlgebra& algebra_;
  Runner& runner_;
  std::optional<Whitening> whitening_;
  Buffer whitened_;
  Buffer reduced_;
  MatrixView responses_;
  MatrixView rows_;
  Basis model_;
  std::vector<Index> term_of_;  ///< For each column; −1 for the intercept.
  std::vector<double> scales_;  ///< By which each column was divided, to a length of 1.
  std::vector<std::vector<double>> columns_;  ///< Their coordinates: the R of a QR factorisation.
  std::vector<double> fitted_;
  double residual_ss_ = 0;
  double total_ss_ = 0;
};

}  // namespace kendall_ext
