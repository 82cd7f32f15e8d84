#include "support/memory.hpp"

#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <new>

#include "kendall_ext/execution.hpp"
#include "support/cgroup.hpp"
#include "support/checks.hpp"
#include "support/scratch.hpp"

namespace kendall_ext {
namespace {

/// The least of the machine's memory, the control group's limit and the address-space limit.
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

constexpr Index kHugePage = 2097152;

double gigabytes(double bytes) { return std::round(bytes / 1e8) / 10; }

}  // namespace

void require_memory(double bytes, std::string_view what) {
  if (bytes < 64e6) return;  // Not worth the system calls.
  const double usable = 0.9 * memory_limit();
  if (bytes > usable) {
    fail(what, " needs ", gigabytes(bytes), " GB of memory, but this process can use ",
         gigabytes(usable), " GB.");
  }
}

Buffer::Buffer(Index size) : size_(size) {
  require_memory(8.0 * static_cast<double>(size), "The work space for this input");
  const Index bytes = 8 * std::max<Index>(size, 1);
  const Index alignment = bytes >= kHugePage ? kHugePage : 64;
  const Index padded = round_up(bytes, alignment);
  data_.reset(static_cast<double*>(std::aligned_alloc(alignment, padded)));
  if (!data_) throw std::bad_alloc();
  prefer_huge_pages(data_.get(), padded);
}

Buffer Buffer::scratch(Index size) {
  if (!Arena::in_use()) return Buffer(size);
  const std::size_t bytes = sizeof(double) * std::max<Index>(size, 1);
  Buffer buffer;
  buffer.data_ = {static_cast<double*>(allocate_scratch(bytes)), Free{bytes}};
  buffer.size_ = size;
  return buffer;
}

void Buffer::Free::operator()(double* pointer) const {
  if (scratch_bytes > 0) return free_scratch(pointer, scratch_bytes);
  std::free(pointer);
}

void prefer_huge_pages([[maybe_unused]] void* data, [[maybe_unused]] std::size_t bytes) {
#ifdef MADV_HUGEPAGE
  if (std::align(kHugePage, kHugePage, data, bytes)) madvise(data, bytes, MADV_HUGEPAGE);
#endif
}

}  // namespace kendall_ext
