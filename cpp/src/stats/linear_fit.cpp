#include "stats/linear_fit.hpp"

#include <algorithm>
#include <cmath>

#include "linalg/small_products.hpp"
#include "support/checks.hpp"

namespace kendall_ext {
namespace {

using Values = std::vector<double>;

double squares(const double* values, Index count) { return inner(values, values, count); }

void check_design(MatrixView responses, const LinearDesign& design) {
  const Index n = responses.rows;
  if (n < 1 || responses.columns < 1) fail("The responses are empty.");
  if (responses.transposed || design.columns.transposed) fail("Matrices must be row-major.");
  if (design.columns.rows != n) {
    fail("The design has ", design.columns.rows, " rows, but there are ", n, " specimens.");
  }
  check_finite({responses.data, responses.data + n * responses.columns}, "The responses");
  check_finite({design.columns.data, design.columns.data + n * design.columns.columns},
               "The design");
  const auto is_term = [&](Index t) { return t >= 0 && t < std::ssize(design.terms); };
  Index width = 0;
  for (const ModelTerm& term : design.terms) {
    if (term.n_columns < 1) fail("The term ", term.name, " has no columns.");
    if (!std::ranges::all_of(term.margins, is_term)) {
      fail("The margins of the term ", term.name, " must be indices of terms.");
    }
    if (!term.cells.empty()) check_size(term.cells.size(), n, "cells");
    if (!term.covariate.empty()) check_size(term.covariate.size(), n, "covariate");
    check_finite(term.covariate, "covariate");
    width += term.n_columns;
  }
  if (width != design.columns.columns) {
    fail("The terms have ", width, " columns, but the design has ", design.columns.columns, ".");
  }
  constexpr double kCopies = 5;  // The basis as it grows, a term's subspaces, and work space.
  require_memory(kCopies * sizeof(double) * static_cast<double>(n) * static_cast<double>(width),
                 "The linear model");
}

}  // namespace

LinearFit::LinearFit(MatrixView responses, const LinearDesign& design, const DenseAlgebra& algebra,
                     Runner& runner)
    : design_(design),
      algebra_(algebra),
      runner_(runner),
      responses_(responses),
      model_(responses.rows) {
  check_design(responses, design);
  const Index n = responses.rows;
  const Index width = design.columns.columns;
  if (design.covariance.data != nullptr) {
    whitening_.emplace(design.covariance, design.groups, n, runner);
    whitened_ = (*whitening_)(responses);
    responses_ = {whitened_.data(), whitening_->size(), responses.columns};
    model_ = Basis(responses_.rows);
  }
  if (width + 1 >= responses_.rows) {
    fail("The model has ", width + 1, " coefficients, so it needs more than ", responses_.rows,
         responses_.rows < n ? " groups of specimens." : " specimens.");
  }
  term_of_.push_back(-1);
  for (Index t = 0; t < std::ssize(design.terms); ++t) {
    term_of_.insert(term_of_.end(), design.terms[t].n_columns, t);
  }
  add_column(Values(n, 1.0));
  for (Index j = 0; j < width; ++j) {
    runner.checkpoint();
    Values column(n);
    for (Index i = 0; i < n; ++i) column[i] = design.columns.data[i * width + j];
    add_column(std::move(column));
  }

  reduce_responses();
  fitted_ = model_.coordinates(rows_, algebra);
  const Buffer residuals = model_.residuals(rows_, algebra);
  residual_ss_ = squares(residuals.data(), residuals.size());
  total_ss_ = residual_ss_ + squares(fitted_.data() + rows_.columns, width * rows_.columns);
}

void LinearFit::add_column(Values column) {
  double largest = 0;  // Dividing by it first keeps the squares finite.
  for (const double value : column) largest = std::max(largest, std::abs(value));
  for (double& value : column) value = largest > 0 ? value / largest : 0;
  column = to_rows(std::move(column));
  const double norm = length(column.data(), model_.length());
  if (norm > 0) rescale(1 / norm, model_.length(), column.data());
  Values coordinates = model_.add(column, 1);
  if (coordinates.size() == columns_.size()) fail_confounded(std::move(coordinates));
  columns_.push_back(std::move(coordinates));
  scales_.push_back(largest * norm);
}

void LinearFit::fail_confounded(Values coordinates) const {
  constexpr double kInvolved = 1e-6;  // A smaller coefficient is rounding error.
  back_substitute(coordinates.data(), 1);
  const Index term = term_of_[coordinates.size()];
  std::string others;
  Index last = -1;
  for (Index j = 1; j < std::ssize(coordinates); ++j) {
    if (std::abs(coordinates[j]) < kInvolved || term_of_[j] == last || term_of_[j] == term)
      continue;
    last = term_of_[j];
    others += (others.empty() ? "" : " and ") + design_.terms[last].name;
  }
  const std::string& name = design_.terms[term].name;
  if (others.empty())
    fail("The term ", name, " varies too little among the specimens to be fitted.");
  fail("The term ", name, " is confounded with ", others,
       ": these specimens cannot tell their effects apart. Drop one, or nest one in the other.");
}

void LinearFit::back_substitute(double* coordinates, Index width) const {
  for (Index j = std::ssize(columns_) - 1; j >= 0; --j) {
    runner_.checkpoint();
    double* row = coordinates + j * width;
    rescale(1 / columns_[j][j], width, row);
    for (Index l = 0; l < j; ++l) add_scaled(-columns_[j][l], row, width, coordinates + l * width);
  }
}

void LinearFit::reduce_responses() {
  // The eigenproblem pays for itself only where it makes each permutation several times cheaper.
  constexpr Index kWide = 4;
  rows_ = responses_;
  const Index n = rows_.rows;
  if (rows_.columns < kWide * n) return;
  GramSpectrum spectrum = algebra_.gram_spectrum(rows_, n);
  for (Index j = 0; j < n; ++j) {
    rescale(std::sqrt(std::max(spectrum.values[j], 0.0)), n, &spectrum.vectors[j * n]);
  }
  reduced_ = transposed_copy(spectrum.vectors.data(), n, n);
  rows_ = {reduced_.data(), n, n};
}

double LinearFit::sum_of_squares(const Basis& subspace) const {
  const Values parts = subspace.coordinates(fitted(), algebra_);
  return squares(parts.data(), std::ssize(parts));
}

Values LinearFit::to_rows(Values column) const {
  if (!whitening_) return column;
  const Buffer rows = (*whitening_)({column.data(), std::ssize(column), 1});
  return {rows.data(), rows.data() + rows.size()};
}

Basis LinearFit::term_subspace(Index term, SumOfSquares type) const {
  const auto is_adjusted_for = [&](Index other) {
    if (other == term) return false;
    if (other < 0 || type == SumOfSquares::marginal) return true;
    if (type == SumOfSquares::sequential) return other < term;
    return std::ranges::count(design_.terms[other].margins, term) == 0;
  };
  Basis basis(model_.rank());
  const auto add_columns = [&](const auto& is_wanted) {
    for (Index j = 0; j < model_.rank(); ++j) {
      runner_.checkpoint();
      if (is_wanted(term_of_[j])) basis.add(columns_[j], 0);  // They are known to be independent.
    }
    return basis.rank();
  };
  const Index first = add_columns(is_adjusted_for);
  const Index end = add_columns([term](Index other) { return other == term; });
  return basis.slice(first, end);
}

Basis LinearFit::contrast_subspace(std::span<const double> weights) const {
  check_size(weights.size(), model_.rank(), "A contrast's weights");
  check_finite(weights, "A contrast's weights");
  Values direction(model_.rank());
  for (Index j = 0; j < model_.rank(); ++j) {
    direction[j] =
        (weights[j] / scales_[j] - inner(columns_[j].data(), direction.data(), j)) / columns_[j][j];
  }
  Basis basis(model_.rank());
  basis.add(direction, 0);
  if (basis.rank() == 0) fail("A contrast's weights are all 0.");
  return basis;
}

Values LinearFit::coefficients() const {
  const Index p = responses_.columns;
  Values values = rows_.columns == p ? fitted_ : model_.coordinates(responses_, algebra_);
  back_substitute(values.data(), p);
  for (Index j = 0; j < model_.rank(); ++j) rescale(1 / scales_[j], p, &values[j * p]);
  return values;
}

}  // namespace kendall_ext
