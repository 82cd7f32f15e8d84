#include "support/team.hpp"

#include <algorithm>

#ifdef _OPENMP
#include <omp.h>
#elif defined(KENDALL_EXT_THREAD_POOL)
#include <charconv>
#include <cstdlib>
#include <cstring>

#include "support/system.hpp"
#include "support/thread_pool.hpp"
#endif

namespace kendall_ext {

#ifdef _OPENMP

void run_on_team(int size, Callback<int> work) {
#pragma omp parallel num_threads(size)
  work(omp_get_thread_num());
}

int default_team_size() { return omp_get_max_threads(); }
void set_default_team_size(int size) { omp_set_num_threads(std::max(size, 1)); }
bool uses_own_pool() { return false; }

#elif defined(KENDALL_EXT_THREAD_POOL)

namespace {

thread_local int chosen_size = 0;

/// joblib, Dask and batch systems all limit a worker's threads through OMP_NUM_THREADS.
int initial_size() {
  int size = 0;
  if (const char* text = std::getenv("OMP_NUM_THREADS")) {
    text += std::strspn(text, " ");
    std::from_chars(text, text + std::strlen(text), size);
  }
  return size > 0 ? size : usable_cores();
}

}  // namespace

void run_on_team(int size, Callback<int> work) { run_on_pool(size, work); }

int default_team_size() {
  static const int initial = initial_size();
  return chosen_size > 0 ? chosen_size : initial;
}

void set_default_team_size(int size) { chosen_size = std::max(size, 1); }
bool uses_own_pool() { return true; }

#else

void run_on_team(int /*size*/, Callback<int> work) { work(0); }
int default_team_size() { return 1; }
void set_default_team_size(int /*size*/) {}
bool uses_own_pool() { return false; }

#endif

}  // namespace kendall_ext
