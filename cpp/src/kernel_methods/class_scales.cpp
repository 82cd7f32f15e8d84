#include "kernel_methods/class_scales.hpp"

#include <algorithm>
#include <cmath>

#include "kernel_methods/class_distance.hpp"

namespace kendall_ext {
namespace {

using Values = std::vector<double>;

// A class's median counts only for the share of its folds beyond this many. Otherwise a small class
// would be fitted to the very distances that new specimens are ranked among.
constexpr double kSpentFolds = 4;

double median_distance(std::span<const HeldOutDistance> some) {
  Values distances;
  for (const HeldOutDistance& one : some) distances.push_back(one.distance);
  const auto middle = distances.begin() + std::ssize(distances) / 2;
  std::ranges::nth_element(distances, middle);
  return *middle;
}

double count_folds(std::span<const HeldOutDistance> some) {
  std::vector<Index> folds;
  for (const HeldOutDistance& one : some) folds.push_back(one.fold);
  std::ranges::sort(folds);
  return static_cast<double>(std::ranges::unique(folds).begin() - folds.begin());
}

}  // namespace

Values equalize_classes(std::span<const HeldOutDistance> held_out, std::span<double> scales) {
  std::vector<std::vector<HeldOutDistance>> classes(scales.size());
  for (const HeldOutDistance& one : held_out) classes[one.label].push_back(one);
  const double usual = median_distance(held_out);
  Values distances;
  for (Index label = 0; label < std::ssize(classes); ++label) {
    const std::vector<HeldOutDistance>& own = classes[label];
    if (own.empty()) continue;
    const double folds = count_folds(own);
    const double median = median_distance(own);
    const bool are_copies = std::min(median, usual) <= kLeastDistance;
    const double stretch =
        are_copies ? 1 : std::pow(median / usual, std::max(1 - kSpentFolds / folds, 0.0));
    scales[label] *= stretch * stretch;
    for (const HeldOutDistance& one : own) {
      distances.push_back(std::max(one.distance / stretch, kLeastDistance));
    }
  }
  std::ranges::sort(distances);
  return distances;
}

}  // namespace kendall_ext
