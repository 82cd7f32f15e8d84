#include <malloc.h>
#include <windows.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "support/fork.hpp"
#include "support/memory.hpp"
#include "support/paths.hpp"
#include "support/system.hpp"

namespace kendall_ext {

double memory_limit() {
  MEMORYSTATUSEX machine{};
  machine.dwLength = sizeof machine;
  GlobalMemoryStatusEx(&machine);
  auto limit = static_cast<double>(machine.ullTotalPhys);
  // A job object is what a container or a batch system puts a process in.
  JOBOBJECT_EXTENDED_LIMIT_INFORMATION job{};
  if (QueryInformationJobObject(nullptr, JobObjectExtendedLimitInformation, &job, sizeof job,
                                nullptr)) {
    const DWORD flags = job.BasicLimitInformation.LimitFlags;
    if (flags & JOB_OBJECT_LIMIT_PROCESS_MEMORY) {
      limit = std::min(limit, static_cast<double>(job.ProcessMemoryLimit));
    }
    if (flags & JOB_OBJECT_LIMIT_JOB_MEMORY) {
      limit = std::min(limit, static_cast<double>(job.JobMemoryLimit));
    }
  }
  return limit;
}

int usable_cores() {
  // The masks cover one group of at most 64 cores, so they count only where they restrict it.
  DWORD_PTR allowed = 0;
  DWORD_PTR present = 0;
  if (GetProcessAffinityMask(GetCurrentProcess(), &allowed, &present) && allowed != present) {
    return std::max(1, std::popcount(allowed));
  }
  return std::max(1, static_cast<int>(GetActiveProcessorCount(ALL_PROCESSOR_GROUPS)));
}

void* allocate_aligned(std::size_t bytes) { return _aligned_malloc(bytes, kVectorAlignment); }

void free_aligned(void* data) { _aligned_free(data); }

/// Windows gives large pages only to accounts with a privilege that ordinary users lack.
void prefer_huge_pages(void* /*data*/, std::size_t /*bytes*/) {}

void throw_file_error(const std::string& what, const std::filesystem::path& path,
                      std::error_code code) {
  // The constructor would print the path through the C locale, so it gets the path afterwards.
  std::filesystem::filesystem_error error(what + " " + path_text(path), code);
  const_cast<std::filesystem::path&>(error.path1()) = path;
  throw std::move(error);
}

bool openmp_lost_in_fork() { return false; }  // Windows has no fork.

}  // namespace kendall_ext
