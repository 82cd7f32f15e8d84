#include "geometry/mirror.hpp"

#include <numeric>

#include "support/checks.hpp"
#include "support/scratch.hpp"

namespace kendall_ext {

std::vector<Index> mirror_partners(std::span<const Index> pairs, Index k) {
  std::vector<Index> partners(k);
  mirror_partners(pairs, partners);
  return partners;
}

void mirror_partners(std::span<const Index> pairs, std::span<Index> partners) {
  const Index k = std::ssize(partners);
  if (pairs.empty() || pairs.size() % 2 != 0) fail("pairs must hold one or more whole pairs.");
  std::iota(partners.begin(), partners.end(), 0);
  Scratch<Index> row_of(k, -1);
  for (Index at = 0; at < std::ssize(pairs); ++at) {
    const Index j = pairs[at];
    const Index row = at / 2;
    if (j < 0 || j >= k) {
      fail("pairs: pair ", row, " names landmark ", j, ", but the ", k,
           " landmarks count from 0 to ", k - 1, ".");
    }
    if (row_of[j] == row) fail("pairs: pair ", row, " names landmark ", Landmark{j}, " twice.");
    if (row_of[j] >= 0) {
      fail("pairs: landmark ", Landmark{j}, " is in both pair ", row_of[j], " and pair ", row, ".");
    }
    row_of[j] = row;
    partners[j] = pairs[2 * row + 1 - at % 2];
  }
}

void mirrored_copy(const double* shape, std::span<const Index> partners, Index m, double* out) {
  for (const Index j : partners) {
    for (Index c = 0; c < m; ++c) *out++ = c == 0 ? -shape[j * m] : shape[j * m + c];
  }
}

}  // namespace kendall_ext
