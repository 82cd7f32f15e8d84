#pragma once
#include <atomic>
#include <chrono>
#include <thread>

#include "kendall_ext/execution.hpp"
#include "kendall_ext/views.hpp"

namespace kendall_ext {

/// A non-owning reference to a callable: std::function without the allocation.
template <class... Args>
class Callback {
 public:
  template <class F>
  Callback(const F& function)
      : object_(&function),
        call_([](const void* object, Args... args) { (*static_cast<const F*>(object))(args...); }) {
  }
  void operator()(Args... args) const { call_(object_, args...); }

 private:
  const void* object_;
  void (*call_)(const void*, Args...);
};

/// The threads, progress and cancellation of one public call. It is the only user of OpenMP.
///
/// Results must not depend on the thread count: let each task write its own outputs, cut sums
/// into blocks whose bounds depend on the problem alone, and add the blocks in order.
class Runner {
 public:
  explicit Runner(const Execution& execution);

  [[nodiscard]] int n_threads() const { return n_threads_; }

  /// Calls task(i, thread) for i in [0, count), with thread in [0, n_threads()). It runs serially
  /// inside another parallel_for, and when the total cost would not pay for waking threads.
  /// If tasks throw, the exception of the lowest i is rethrown.
  /// @param flops the rough cost of one task.
  void parallel_for(Index count, double flops, Callback<Index, int> task);

  /// Calls task(begin, end) on ranges that cover [0, count). The bounds are multiples of 8 that
  /// depend only on `count` and `flops`, the rough cost of one item.
  void parallel_ranges(Index count, double flops, Callback<Index, Index> task);

  /// Reports progress, and throws if the call was cancelled. parallel_for calls it between tasks;
  /// a task or a serial loop that may run for long calls it every few milliseconds.
  void checkpoint();

  /// Adds to the fraction of the work that is done. Any thread may call it.
  void advance(double fraction);

 private:
  void run_team(Index count, int team, Callback<Index, int> task);

  const Execution& execution_;
  int n_threads_;
  std::thread::id owner_ = std::this_thread::get_id();
  std::chrono::steady_clock::time_point last_report_ = std::chrono::steady_clock::now();
  std::atomic<bool> in_team_ = false;
  std::atomic<bool> cancelled_ = false;
  std::atomic<long long> billionths_done_ = 0;
};

}  // namespace kendall_ext
