#pragma once
#include <algorithm>
#include <span>
#include <vector>

#include "support/memory.hpp"

namespace kendall_ext {

/// Kernel rows of n variables, in memory that the caller lends. Pages are touched only when used.
class RowCache {
 public:
  /// Takes what it needs of `memory`, but at most half, so that subproblems have the rest.
  RowCache(Index n, Index row_length, std::span<double> memory)
      : length_(row_length),
        capacity_(std::min(n, std::ssize(memory) / 2 / row_length)),
        data_(memory.data()),
        rest_(memory.subspan(capacity_ * row_length)),
        slot_of_(n, -1) {
    if (capacity_ >= 2) return;
    capacity_ = 2;  // A step needs two rows, however small the cache.
    reserve_ = Buffer(2 * row_length);
    data_ = reserve_.data();
  }

  /// The memory that is left for subproblems.
  [[nodiscard]] std::span<double> rest() const { return rest_; }

  /// The row of variable i, or null.
  [[nodiscard]] double* find(Index i) const {
    return slot_of_[i] < 0 ? nullptr : data_ + slot_of_[i] * length_;
  }

  [[nodiscard]] bool full() const { return vacant_.empty() && std::ssize(owner_) == capacity_; }

  /// Room for the row of variable i. If full, it evicts a row other than the one at `pinned`.
  double* insert(Index i, const double* pinned = nullptr) {
    if (full()) {
      do hand_ = (hand_ + 1) % capacity_;
      while (data_ + hand_ * length_ == pinned);
      erase(owner_[hand_]);
    }
    if (vacant_.empty()) {
      vacant_.push_back(std::ssize(owner_));
      owner_.push_back(i);
    }
    slot_of_[i] = vacant_.back();
    vacant_.pop_back();
    owner_[slot_of_[i]] = i;
    return find(i);
  }

  void erase(Index i) {
    vacant_.push_back(slot_of_[i]);
    slot_of_[i] = -1;
  }

 private:
  Index length_;
  Index capacity_;
  double* data_;
  std::span<double> rest_;
  Buffer reserve_;
  std::vector<Index> slot_of_;
  std::vector<Index> owner_;
  std::vector<Index> vacant_;
  Index hand_ = 0;
};

}  // namespace kendall_ext
