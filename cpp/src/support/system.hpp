#pragma once
#include <cstddef>

// What we ask of the operating system. The build takes the files that end in _posix.cpp or those
// that end in _windows.cpp.

namespace kendall_ext {

/// The bytes that this process may use: the machine's memory, or a tighter limit on the process.
[[nodiscard]] double memory_limit();

/// The cores that this process may run on.
[[nodiscard]] int usable_cores();

/// Memory that is aligned for any SIMD width, on huge pages where that pays. Null if there is none.
[[nodiscard]] void* allocate_aligned(std::size_t bytes);
void free_aligned(void* data);

inline constexpr std::size_t kVectorAlignment = 64;

}  // namespace kendall_ext
