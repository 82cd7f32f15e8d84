#include "stats/contrasts.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "support/checks.hpp"

namespace kendall_ext {
namespace {

void check_tree(TreeView tree, Index n) {
  const Index count = std::ssize(tree.parents);
  if (n < 2) fail("A tree needs at least 2 specimens, got ", n, ".");
  check_size(tree.lengths.size(), count, "tree.lengths");
  check_size(tree.tips.size(), n, "tree.tips");
  std::vector<Index> children(count);
  for (Index node = 1; node < count; ++node) {
    const Index parent = tree.parents[node];
    if (parent < 0 || parent >= node) fail("tree: node ", node, " must come after its parent.");
    check_non_negative(tree.lengths[node], "tree.lengths");
    ++children[parent];
  }
  const auto single = std::ranges::find(children, 1);
  if (single != children.end()) fail("tree: node ", single - children.begin(), " has one child.");
  for (const Index tip : tree.tips) {
    if (tip < 0 || tip >= count || children[tip]++ > 0) {
      fail("tree: node ", tip, " is not a tip, or has two specimens.");
    }
  }
  const auto spare = std::ranges::find(children, 0);
  if (spare != children.end()) fail("tree: tip ", spare - children.begin(), " has no specimen.");
}

}  // namespace

Contrasts::Contrasts(TreeView tree, Index n)
    : lengths_(tree.lengths.begin(), tree.lengths.end()), variances_(lengths_.size()) {
  check_tree(tree, n);
  lengths_[0] = 0;
  const double longest = std::ranges::max(lengths_);
  for (double& value : lengths_) value /= longest;

  std::vector<std::optional<Index>> places(lengths_.size());
  for (Index i = 0; i < n; ++i) places[tree.tips[i]] = i;
  std::vector<Index> vacant;
  for (Index node = std::ssize(places) - 1; node > 0; --node) {
    const Index parent = tree.parents[node];
    const Index second = places[node].value_or(0);
    const double own = variances_[node] + lengths_[node];
    const std::optional<Index> first = std::exchange(places[parent], second);
    if (!first) {
      variances_[parent] = own;
      continue;
    }
    const double total = variances_[parent] + own;
    if (!(total > 0)) fail("tree: a path of zero length joins two tips below node ", parent, ".");
    if (vacant.empty()) vacant.push_back(-(n_slots_++));
    const double share = variances_[parent] / total;
    steps_.push_back({parent, *first, second, vacant.back(), share, 1 / std::sqrt(total)});
    places[parent] = vacant.back();
    vacant.pop_back();
    for (const Index place : {*first, second}) {
      if (place < 0) vacant.push_back(place);
    }
    variances_[parent] = share * own;
  }
}

}  // namespace kendall_ext
