#pragma once
#include <cstddef>
#include <vector>

// Temporary memory for code that predicts. It comes from the heap, unless the calling thread is
// using an Arena, as it is while a Session answers for a frame. So one piece of code serves both
// large batches and live frames, for which nothing may be allocated.
//
// Scratch memory must be freed on the thread that took it, before the public call returns. Never
// keep it in a model.

namespace kendall_ext {

/// While an arena is in use, the block is aligned for any SIMD width.
[[nodiscard]] void* allocate_scratch(std::size_t bytes);
void free_scratch(void* block, std::size_t bytes) noexcept;

template <class T>
struct ScratchAllocator {
  using value_type = T;

  ScratchAllocator() = default;
  template <class Other>
  ScratchAllocator(const ScratchAllocator<Other>& /*other*/) {}

  [[nodiscard]] T* allocate(std::size_t count) {
    return static_cast<T*>(allocate_scratch(count * sizeof(T)));
  }
  void deallocate(T* block, std::size_t count) noexcept {
    free_scratch(static_cast<void*>(block), count * sizeof(T));
  }
  bool operator==(const ScratchAllocator&) const = default;
};

/// A temporary vector. Buffer::scratch gives numbers that are not initialised.
template <class T>
using Scratch = std::vector<T, ScratchAllocator<T>>;

/// One block from which scratch memory is taken as from a stack. What does not fit comes from the
/// heap, and the block then grows before its next use.
class Arena {
 public:
  /// While this lives, the calling thread's scratch memory comes from the arena.
  class Use {
   public:
    explicit Use(Arena& arena);
    ~Use();
    Use(const Use&) = delete;
    Use& operator=(const Use&) = delete;

   private:
    Arena* previous_;
  };

  /// Whether the calling thread is using one.
  [[nodiscard]] static bool in_use();

  /// Makes room for a multiple of the most that was needed so far. The arena must not be in use.
  void reserve(std::size_t multiple);

 private:
  friend void* allocate_scratch(std::size_t bytes);
  friend void free_scratch(void* block, std::size_t bytes) noexcept;

  struct alignas(64) Line {
    std::byte bytes[64];
  };
  std::vector<Line> lines_;
  std::size_t top_ = 0;      ///< The lines that are taken. Only the last block frees its own.
  std::size_t spilled_ = 0;  ///< The lines that are on the heap.
  std::size_t peak_ = 0;     ///< The largest sum of the two.
};

}  // namespace kendall_ext
