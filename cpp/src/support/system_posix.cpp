#include <sched.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <thread>

#include "support/cgroup.hpp"
#include "support/memory.hpp"
#include "support/paths.hpp"
#include "support/system.hpp"

namespace kendall_ext {
namespace {

constexpr std::size_t kHugePage = 2097152;

}  // namespace

double memory_limit() {
  double limit =
      static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE));
  limit = std::min(limit, cgroup_limits().bytes);
  rlimit address_space{};
  if (getrlimit(RLIMIT_AS, &address_space) == 0 && address_space.rlim_cur != RLIM_INFINITY) {
    limit = std::min(limit, static_cast<double>(address_space.rlim_cur));
  }
  return limit;
}

int usable_cores() {
#ifdef __linux__
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
#endif
  return std::max(1, static_cast<int>(std::thread::hardware_concurrency()));
}

void* allocate_aligned(std::size_t bytes) {
  const std::size_t alignment = bytes >= kHugePage ? kHugePage : kVectorAlignment;
  const std::size_t padded = (bytes + alignment - 1) / alignment * alignment;
  void* data = std::aligned_alloc(alignment, padded);
  if (data) prefer_huge_pages(data, padded);
  return data;
}

void free_aligned(void* data) { std::free(data); }

void prefer_huge_pages([[maybe_unused]] void* data, [[maybe_unused]] std::size_t bytes) {
#ifdef MADV_HUGEPAGE
  if (std::align(kHugePage, kHugePage, data, bytes)) madvise(data, bytes, MADV_HUGEPAGE);
#endif
}

void throw_file_error(const std::string& what, const std::filesystem::path& path,
                      std::error_code code) {
  throw std::filesystem::filesystem_error(what, path, code);
}

}  // namespace kendall_ext
