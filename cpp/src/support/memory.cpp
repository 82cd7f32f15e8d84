#include "support/memory.hpp"

#include <algorithm>
#include <cmath>
#include <new>

#include "kendall_ext/execution.hpp"
#include "support/checks.hpp"
#include "support/scratch.hpp"
#include "support/system.hpp"

namespace kendall_ext {
namespace {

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
  data_.reset(static_cast<double*>(allocate_aligned(8 * std::max<Index>(size, 1))));
  if (!data_) throw std::bad_alloc();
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
  free_aligned(pointer);
}

}  // namespace kendall_ext
