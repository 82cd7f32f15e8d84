#pragma once
#include <span>
#include <vector>

#include "kendall_ext/phylogeny.hpp"

namespace kendall_ext {

/// Felsenstein's independent contrasts. Under Brownian motion the n − 1 of them are independent,
/// with mean 0 and equal covariance, and their sum of squares is tr(EᵀC⁻¹E).
///
/// Lengths and variances are in units of the longest branch.
class Contrasts {
 public:
  /// @throws std::invalid_argument unless the tree is as TreeView describes, with n tips.
  Contrasts(TreeView tree, Index n);

  /// How many rows of work space a pass needs.
  [[nodiscard]] Index n_slots() const { return n_slots_; }

  /// The variance of a node's estimate from the tips below it alone; 1/1ᵀC⁻¹1 for the root.
  [[nodiscard]] double variance(Index node) const { return variances_[node]; }

  [[nodiscard]] double length(Index node) const { return lengths_[node]; }

  /// Calls visit(index, node, scale, difference, estimate) for each contrast, from the tips up.
  /// The contrast is scale·difference. A node's last estimate is that from all the tips below it.
  /// @param order tip i takes row order[i].
  /// @param work room for n_slots() rows.
  /// @return the root's estimate, which is the generalised least-squares mean.
  template <class Visit>
  const double* pass(MatrixView rows, const Index* order, double* work, const Visit& visit) const {
    const Index p = rows.columns;
    const auto row = [&](Index place) {
      return place < 0 ? work - place * p : rows.data + order[place] * p;
    };
    for (Index i = 0; i < std::ssize(steps_); ++i) {
      const Step& step = steps_[i];
      double* estimate = work - step.out * p;
      merge(row(step.first), row(step.second), step.share, p, work, estimate);
      visit(i, step.node, step.scale, work, estimate);
    }
    return row(steps_.back().out);
  }

 private:
  /// Joins two estimates of one node. A place is a tip's number, or −slot in the work space.
  struct Step {
    Index node;
    Index first;
    Index second;
    Index out;
    double share;  ///< The weight of the second.
    double scale;  ///< One over the standard deviation of their difference.
  };

  static void merge(const double* __restrict first, const double* __restrict second, double share,
                    Index count, double* __restrict difference, double* __restrict estimate) {
    for (Index c = 0; c < count; ++c) {
      difference[c] = second[c] - first[c];
      estimate[c] = first[c] + share * difference[c];
    }
  }

  std::vector<Step> steps_;
  std::vector<double> lengths_;
  std::vector<double> variances_;
  Index n_slots_ = 1;  ///< Slot 0 holds the difference.
};

}  // namespace kendall_ext
