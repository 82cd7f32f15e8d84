#pragma once
#include <functional>
#include <string_view>

namespace kendall_ext {

/// How a call runs. Nothing here changes a bit of its result.
struct Execution {
  int n_threads = 0;  ///< 0 uses available_threads().

  /// Called about 20 times a second on the calling thread, with the fraction done of a long call
  /// or else of its current stage, or 0 if unknown. Throw from it to cancel: the call rethrows.
  std::function<void(double)> on_progress = nullptr;
};

/// The default thread count: the pool's limit, within the process's CPU quota. It is 1 in a build
/// without threads and in a forked child whose parent may have started some.
[[nodiscard]] int available_threads();

/// The instruction set in use: "baseline", "avx2" or "avx512". It is the best that the CPU has,
/// unless the environment variable KENDALL_EXT_ISA names a lower one.
[[nodiscard]] std::string_view instruction_set();

/// Checks that `bytes` could be allocated without exhausting the memory this process may use.
/// @throws std::invalid_argument naming `what` and both sizes.
void require_memory(double bytes, std::string_view what);

}  // namespace kendall_ext
