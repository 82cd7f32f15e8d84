#pragma once
#include <algorithm>
#include <span>
#include <vector>

#include "support/memory.hpp"

namespace kendall_ext {

/// Kernel rows of n variables, in memory that the caller lends. Pages are touched only when used.
template <class Value>
class RowCache {
 public:
  /// @param spare the doubles of `memory` to leave for subproblems, but at most a quarter.
  RowCache(Index n, Index row_length, std::span<double> memory, Index spare)
      : length_(row_length),
        capacity_(std::min(
            n, (std::ssize(memory) - std::min(spare, std::ssize(memory) / 4)) / doubles(1))),
        data_(reinterpret_cast<Value*>(memory.data())),
        memory_(memory),
        slot_of_(n, -1) {
    if (capacity_ >= 2) return;
    capacity_ = 2;  // A step needs two rows, however small the cache.
    reserve_ = Buffer(doubles(2));
    data_ = reinterpret_cast<Value*>(reserve_.data());
  }

  /// The memory that this cache will never use.
  [[nodiscard]] std::span<double> spare() const { return after(capacity_); }

  /// The memory that it does not use yet. No row may be inserted while that is lent out.
  [[nodiscard]] std::span<double> unused() const { return after(std::ssize(owner_)); }

  void clear() {
    std::ranges::fill(slot_of_, -1);
    owner_.clear();
    vacant_.clear();
  }

  /// The row of variable i, or null.
  [[nodiscard]] Value* find(Index i) const {
    return slot_of_[i] < 0 ? nullptr : data_ + slot_of_[i] * length_;
  }

  [[nodiscard]] bool full() const { return vacant_.empty() && std::ssize(owner_) == capacity_; }

  /// Room for the row of variable i. If full, it evicts a row other than the one at `pinned`.
  Value* insert(Index i, const Value* pinned = nullptr) {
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
  /// The memory of some rows, whose length is even.
  [[nodiscard]] Index doubles(Index rows) const {
    return rows * length_ * Index{sizeof(Value)} / 8;
  }

  [[nodiscard]] std::span<double> after(Index rows) const {
    return memory_.subspan(std::min(doubles(rows), std::ssize(memory_)));
  }

  Index length_;
  Index capacity_;
  Value* data_;
  std::span<double> memory_;
  Buffer reserve_;
  std::vector<Index> slot_of_;
  std::vector<Index> owner_;
  std::vector<Index> vacant_;
  Index hand_ = 0;
};

}  // namespace kendall_ext
