#include "linalg/cholesky.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "linalg/small_products.hpp"

// Both the factor and its inverse come from forward substitution, UᵀX = R, a tile at a time. The
// argument `columns` points at row 0 of some columns of R, which has the stride of U and becomes X.

namespace kendall_ext {
namespace {

constexpr Index kTile = 96;  // A multiple of the product's strip on every instruction set.

double tile_flops(Index depth) { return 2.0 * kTile * kTile * static_cast<double>(depth + kTile); }

}  // namespace

/// Takes the solved rows from `first` to `top` out of the tile that starts at row `top`.
void Cholesky::subtract_solved(Index first, Index top, Index width, double* columns) const {
  if (first == top) return;
  const Index height = std::min(kTile, size_ - top);
  std::array<double, kTile * kTile> known;
  simd::routines().product({height, top - first, width, &upper_[first * size_ + top], 1, size_,
                            columns + first * size_, size_, 1, known.data(), kTile});
  for (Index r = 0; r < height; ++r) {
    add_scaled(-1, &known[r * kTile], width, columns + (top + r) * size_);
  }
}

/// Takes the solved rows of a tile out of its next row.
void Cholesky::eliminate(Index top, Index row, Index width, double* columns) const {
  std::array<const double*, kTile> solved;
  std::array<double, kTile> weights;
  for (Index r = top; r < row; ++r) {
    solved[r - top] = columns + r * size_;
    weights[r - top] = -upper_[r * size_ + row];
  }
  simd::routines().add_rows(solved.data(), weights.data(), row - top, width, columns + row * size_);
}

/// Solves the tile at row `top`. The rows before `first` are zero.
void Cholesky::substitute(Index first, Index top, Index width, double* columns) const {
  subtract_solved(first, top, width, columns);
  for (Index row = top; row < std::min(size_, top + kTile); ++row) {
    eliminate(top, row, width, columns);
    rescale(1 / upper_[row * size_ + row], width, columns + row * size_);
  }
}

bool Cholesky::factor_diagonal(Index top) {
  const Index end = std::min(size_, top + kTile);
  subtract_solved(0, top, end - top, &upper_[top]);
  for (Index row = top; row < end; ++row) {
    eliminate(top, row, end - row, &upper_[row]);
    double* pivot = &upper_[row * size_ + row];
    if (!(*pivot > 0)) return false;
    rescale(1 / std::sqrt(*pivot), end - row, pivot);
  }
  return true;
}

std::optional<Cholesky> Cholesky::of(Buffer matrix, Index size, Runner& runner) {
  Cholesky factor(std::move(matrix), size);
  for (Index top = 0; top < size; top += kTile) {
    if (!factor.factor_diagonal(top)) return std::nullopt;
    runner.parallel_for(ceil_div(size - top, kTile) - 1, tile_flops(top), [&](Index tile, int) {
      const Index left = top + (tile + 1) * kTile;
      factor.substitute(0, top, std::min(kTile, size - left), &factor.upper_[left]);
    });
  }
  return factor;
}

// All vectors use a row while it is in the cache, since reading the factor takes most of the time.
void Cholesky::solve(double* vectors, Index count, Index stride) const {
  for (Index r = 0; r < size_; ++r) {
    const double* row = &upper_[r * size_ + r];
    for (Index c = 0; c < count; ++c) {
      double* x = vectors + c * stride;
      x[r] /= row[0];
      add_scaled(-x[r], row + 1, size_ - r - 1, x + r + 1);
    }
  }
  for (Index r = size_ - 1; r >= 0; --r) {
    const double* row = &upper_[r * size_ + r];
    for (Index c = 0; c < count; ++c) {
      double* x = vectors + c * stride;
      x[r] = (x[r] - inner(row + 1, x + r + 1, size_ - r - 1)) / row[0];
    }
  }
}

Buffer Cholesky::inverse(Runner& runner) && {
  const Index tiles = ceil_div(size_, kTile);
  const double flops = tile_flops(size_) * static_cast<double>(tiles) / 6;
  Buffer lower(size_ * size_);  // U⁻ᵀ. Its tiles above the diagonal are never touched.
  runner.parallel_for(tiles, flops, [&](Index tile, int) {
    const Index left = tile * kTile;
    const Index width = std::min(kTile, size_ - left);
    for (Index r = left; r < size_; ++r) std::fill_n(&lower[r * size_ + left], width, 0.0);
    for (Index r = left; r < left + width; ++r) lower[r * size_ + r] = 1;
    for (Index top = left; top < size_; top += kTile) {
      substitute(left, top, width, &lower[left]);
      runner.checkpoint();
    }
  });
  Buffer result = std::move(upper_);
  runner.parallel_for(tiles, flops, [&](Index tile, int) {
    const Index top = tile * kTile;
    const Index height = std::min(kTile, size_ - top);
    for (Index left = 0; left <= top; left += kTile) {
      const Index width = std::min(kTile, size_ - left);
      simd::routines().product({height, size_ - top, width, &lower[top * size_ + top], 1, size_,
                                &lower[top * size_ + left], size_, 1, &result[top * size_ + left],
                                size_});
      for (Index j = left; left < top && j < left + width; ++j) {
        for (Index i = top; i < top + height; ++i) result[j * size_ + i] = result[i * size_ + j];
      }
      runner.checkpoint();
    }
  });
  return result;
}

}  // namespace kendall_ext
