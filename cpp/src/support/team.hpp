#pragma once
#include "support/parallel.hpp"

// Where Runner's threads come from: OpenMP, a pool of our own where the compiler has no OpenMP, or
// nowhere in a serial build.

namespace kendall_ext {

/// Calls work(thread) at once on up to `size` threads, of which this one is 0. It must not throw.
void run_on_team(int size, Callback<int> work);

/// The size of this thread's teams unless a call names one, as omp_get_max_threads gives it.
[[nodiscard]] int default_team_size();

/// Sets that size for this thread alone, as omp_set_num_threads does.
void set_default_team_size(int size);

/// Whether the threads are our pool's, which no OpenMP setting reaches.
[[nodiscard]] bool uses_own_pool();

}  // namespace kendall_ext
