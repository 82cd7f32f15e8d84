#include "support/scratch.hpp"

#include <algorithm>
#include <functional>
#include <new>

namespace kendall_ext {
namespace {

constexpr std::size_t kLine = 64;

thread_local Arena* current = nullptr;

std::size_t lines_for(std::size_t bytes) {
  return std::max<std::size_t>(1, (bytes + kLine - 1) / kLine);
}

}  // namespace

void* allocate_scratch(std::size_t bytes) {
  Arena* const arena = current;
  if (arena == nullptr) return ::operator new(bytes);
  const std::size_t lines = lines_for(bytes);
  const bool fits = lines <= arena->lines_.size() - arena->top_;
  void* block = fits ? &arena->lines_[arena->top_] : ::operator new(bytes, std::align_val_t{kLine});
  (fits ? arena->top_ : arena->spilled_) += lines;
  arena->peak_ = std::max(arena->peak_, arena->top_ + arena->spilled_);
  return block;
}

void free_scratch(void* block, std::size_t bytes) noexcept {
  Arena* const arena = current;
  if (arena == nullptr) return ::operator delete(block);
  const std::size_t lines = lines_for(bytes);
  const Arena::Line* first = arena->lines_.data();
  const auto* line = static_cast<const Arena::Line*>(block);
  if (std::less()(line, first) || !std::less()(line, first + arena->lines_.size())) {
    arena->spilled_ -= lines;
    ::operator delete(block, std::align_val_t{kLine});
  } else if (line + lines == first + arena->top_) {
    arena->top_ -= lines;
  }
}

Arena::Use::Use(Arena& arena) : previous_(current) {
  if (arena.peak_ > arena.lines_.size()) arena.reserve(2);
  arena.top_ = arena.spilled_ = 0;
  current = &arena;
}

Arena::Use::~Use() { current = previous_; }

bool Arena::in_use() { return current != nullptr; }

void Arena::reserve(std::size_t multiple) {
  if (multiple * peak_ > lines_.size()) lines_ = std::vector<Line>(multiple * peak_);
}

}  // namespace kendall_ext
