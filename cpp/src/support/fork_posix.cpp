#include <pthread.h>

#include <atomic>

#if defined(__linux__) && defined(_OPENMP)
#include <link.h>
#include <omp.h>

#include <cstdint>
#include <fstream>
#include <span>
#include <sstream>
#include <string>
#endif

#include "support/fork.hpp"

namespace kendall_ext {
namespace {

#if defined(__linux__) && defined(_OPENMP)

/// Whether the process was forked and has not called exec since, by the kernel's own record.
bool forked_without_exec() {
  constexpr unsigned kForkNoExec = 0x40;  // Linux's PF_FORKNOEXEC.
  constexpr int kFieldsBeforeFlags = 6;   // After the name, which ends at the last parenthesis.
  std::string text;
  std::getline(std::ifstream("/proc/self/stat"), text, '\0');
  std::istringstream fields(text.substr(text.rfind(')') + 1));
  for (int i = 0; i < kFieldsBeforeFlags; ++i) fields >> text;
  unsigned flags = 0;
  fields >> flags;
  return (flags & kForkNoExec) != 0;
}

template <class Function>
bool holds(const dl_phdr_info& object, Function* function) {
  const auto offset = reinterpret_cast<std::uintptr_t>(function) - object.dlpi_addr;
  for (const auto& segment : std::span(object.dlpi_phdr, object.dlpi_phnum)) {
    if (segment.p_type == PT_LOAD && offset - segment.p_vaddr < segment.p_memsz) return true;
  }
  return false;
}

/// Whether the OpenMP runtime was in the process before this library. One that came with it has
/// started no thread yet. The loader lists objects in the order of loading.
bool openmp_came_first() {
  const auto visit = [](dl_phdr_info* object, std::size_t, void*) {
    if (holds(*object, &openmp_came_first)) return -1;
    return holds(*object, &omp_get_max_threads) ? 1 : 0;
  };
  return dl_iterate_phdr(visit, nullptr) > 0;
}

bool lost_before_loading() { return openmp_came_first() && forked_without_exec(); }

#else

bool lost_before_loading() { return false; }

#endif

std::atomic<bool> forked_since_loading = false;
[[maybe_unused]] const int fork_handler =
    pthread_atfork(nullptr, nullptr, [] { forked_since_loading = true; });

}  // namespace

bool openmp_lost_in_fork() {
  if (forked_since_loading) return true;
  static const bool lost = lost_before_loading();
  return lost;
}

}  // namespace kendall_ext
