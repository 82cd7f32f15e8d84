#pragma once
#include <bit>
#include <functional>
#include <string_view>
#include <vector>

#include "io/table.hpp"

namespace kendall_ext::io {

/// Builds a TextColumn through an open-addressed hash table. Each text is hashed once.
class ColumnBuilder {
 public:
  TextColumn column;

  /// Specimens repeat and landmarks cycle, so the step that was last taken is tried first.
  void add(std::string_view text) {
    Index found = last_ + step_;
    if (found >= std::ssize(column.levels) || column.levels[found] != text) {
      found = code(text, std::hash<std::string_view>()(text));
      step_ = found == last_ ? 0 : 1;
    }
    column.codes.push_back(last_ = found);
  }

  void append(const ColumnBuilder& other) {
    std::vector<Index> codes(other.hashes_.size());
    for (std::size_t i = 0; i < codes.size(); ++i) {
      codes[i] = code(other.column.levels[i], other.hashes_[i]);
    }
    for (const Index own : other.column.codes) column.codes.push_back(codes[own]);
  }

  /// Makes room for this many levels, in a table that is at most half full.
  void reserve(std::size_t n_levels) {
    if (2 * n_levels <= buckets_.size()) return;
    buckets_.assign(std::bit_ceil(3 * n_levels + 8), -1);
    column.levels.reserve(buckets_.size() / 2);
    for (Index i = 0; i < std::ssize(hashes_); ++i) bucket(column.levels[i], hashes_[i]) = i;
  }

 private:
  Index code(std::string_view text, std::size_t hash) {
    reserve(hashes_.size() + 1);
    Index& found = bucket(text, hash);
    if (found < 0) {
      found = std::ssize(hashes_);
      column.levels.emplace_back(text);
      hashes_.push_back(hash);
    }
    return found;
  }

  Index& bucket(std::string_view text, std::size_t hash) {
    for (std::size_t i = hash;; ++i) {
      Index& found = buckets_[i & (buckets_.size() - 1)];
      if (found < 0 || (hashes_[found] == hash && column.levels[found] == text)) return found;
    }
  }

  std::vector<Index> buckets_;
  std::vector<std::size_t> hashes_;  ///< Of each level.
  Index last_ = 0;
  Index step_ = 0;
};

}  // namespace kendall_ext::io
