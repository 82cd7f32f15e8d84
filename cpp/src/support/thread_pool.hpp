#pragma once
#include "support/parallel.hpp"

namespace kendall_ext {

/// Calls work(0) on this thread and work(1) to work(size - 1) on others, and waits for them all.
/// If the system has no more threads to give, the highest numbers are left out. `work` must not
/// throw. Any number of threads may call this at once; each gets helpers of its own.
void run_on_pool(int size, Callback<int> work);

}  // namespace kendall_ext
