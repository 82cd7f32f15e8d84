#include <algorithm>
#include <cmath>
#include <limits>

#include "geometry/preshape.hpp"
#include "kendall_ext/imputation.hpp"
#include "linalg/small_products.hpp"
#include "screening/gaps.hpp"
#include "screening/screening.hpp"

namespace kendall_ext {
namespace {

constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();

/// Passes after the mean has all its landmarks. It is only a first guess, so a few are enough.
constexpr int kMeanPasses = 4;
/// Rounds of regression on the other specimens' last estimates. More gain little, and let the
/// estimates feed on each other.
constexpr int kRounds = 3;

/// The preshape of the landmarks that the fullest specimen has, with NaN for the others.
std::vector<double> fullest(ShapesView shapes, const std::vector<Gaps>& gaps) {
  const auto count = [](const Gaps& own) { return own.present.size(); };
  const Index i = std::ranges::max_element(gaps, {}, count) - gaps.begin();
  const std::span<const Index> rows = gaps[i].present;
  require_anchors(i, std::ssize(rows), std::min(shapes.k, shapes.m + 1));
  std::vector<double> raw(rows.size() * shapes.m);
  std::vector<double> preshape(raw.size());
  gather_rows(shapes[i], rows, shapes.m, raw.data());
  try {
    Normalizer({raw.data(), 1, std::ssize(rows), shapes.m}, "X", false)(0, preshape.data());
  } catch (const SpecimenError& error) {
    fail_specimen("X", i, error.reason());
  }
  std::vector<double> out(shapes.k * shapes.m, kNaN);
  for (Index j = 0; j < std::ssize(rows); ++j) {
    std::copy_n(&preshape[j * shapes.m], shapes.m, &out[rows[j] * shapes.m]);
  }
  return out;
}

/// Generalised Procrustes analysis on the landmarks that are present (Commandeur 1991). The mean
/// grows from the fullest specimen, and then fills the gaps.
Examples fill_from_mean(ShapesView shapes, Equivalence equivalence, const Execution& execution) {
  const auto [data, n, k, m] = shapes;
  std::vector<Gaps> gaps(n);
  for (Index i = 0; i < n; ++i) gaps[i].read(shapes, i);
  std::vector<double> mean = fullest(shapes, gaps);
  const std::vector<Index> choice(n);
  const auto in_mean = [&mean, step = m](Index j) { return !std::isnan(mean[j * step]); };
  for (int pass = 0;; ++pass) {
    TemplateFits fits =
        fit_templates(shapes, {mean.data(), 1, k, m}, choice, equivalence, execution);
    std::vector<std::uint8_t> measured(n * k);
    std::vector<double> sums(k * m);
    std::vector<double> counts(k);
    for (Index i = 0; i < n; ++i) {
      const Index shared = std::ranges::count_if(gaps[i].present, in_mean);
      if (shared < std::min(k, m + 1) || std::isnan(fits.distance[i])) continue;
      for (const Index j : gaps[i].present) {
        measured[i * k + j] = 1;
        add_scaled(1, &fits.aligned[(i * k + j) * m], m, &sums[j * m]);
        counts[j] += 1;
      }
    }
    if (pass == kMeanPasses) {
      const auto absent = std::ranges::find(counts, 0);
      if (absent != counts.end()) fail_unmeasured(absent - counts.begin());
      if (std::ranges::none_of(mean, [](double value) { return std::isnan(value); })) {
        return {std::move(fits.aligned), std::move(measured)};
      }
    }
    for (Index j = 0; j < k; ++j) {
      if (counts[j] == 0) continue;
      if (!in_mean(j)) pass = 0;
      for (Index c = 0; c < m; ++c) mean[j * m + c] = sums[j * m + c] / counts[j];
    }
  }
}

}  // namespace

Examples complete_examples(ShapesView shapes, const ImputeOptions& options,
                           const Execution& execution) {
  check_view(shapes, "X");
  const auto [data, n, k, m] = shapes;
  Examples examples = fill_from_mean(shapes, equivalence_of(options), execution);
  if (std::ranges::find(examples.measured, 0) == examples.measured.end()) return examples;
  std::vector<double> gappy = examples.shapes;
  for (Index j = 0; j < n * k; ++j) {
    if (examples.measured[j] == 0) std::fill_n(&gappy[j * m], m, kNaN);
  }
  std::vector<double> filled(gappy.size());
  for (int round = 0; round < kRounds; ++round) {
    // No specimen draws on itself, since none of its gaps was measured in it.
    const RegressionImputer imputer({examples.shapes.data(), n, k, m}, examples.measured, options,
                                    execution);
    for (const SpecimenError& fault : imputer.impute({gappy.data(), n, k, m}, filled, execution)) {
      const Index i = fault.index();
      std::fill_n(&examples.measured[i * k], k, 0);
      std::copy_n(&examples.shapes[i * k * m], k * m, &filled[i * k * m]);
    }
    examples.shapes.swap(filled);
  }
  return examples;
}

}  // namespace kendall_ext
