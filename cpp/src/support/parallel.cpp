#include "support/parallel.hpp"

#include <algorithm>
#include <cmath>
#include <condition_variable>
#include <cstdlib>
#include <exception>
#include <limits>
#include <mutex>

#include "support/cgroup.hpp"
#include "support/checks.hpp"
#include "support/fork.hpp"
#include "support/memory.hpp"
#include "support/team.hpp"

namespace kendall_ext {
namespace {

using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

constexpr int kMaxThreads = 1024;
constexpr double kFlopsPerThread = 1e6;  // Less work than this takes less time than a wake-up.

/// Unwinds a worker after the progress callback has thrown on the calling thread.
struct Cancelled : std::exception {};

/// The outermost loop that this thread is in. Its fraction stands in for the call's where that is
/// unknown, so a call that is mostly one loop need not count its own work.
class Stage {
 public:
  explicit Stage(Index count) : count_(count) {
    if (current_ == nullptr && count > 1) current_ = this;
  }
  Stage(const Stage&) = delete;
  Stage& operator=(const Stage&) = delete;
  ~Stage() {
    if (current_ == this) current_ = nullptr;
  }

  void reach(Index task) { reached_ = task; }

  /// The fraction for a report. It is 0 for short loops, which an iteration runs over and over.
  static double report() {
    constexpr int kSilentReports = 3;
    if (current_ == nullptr || ++current_->reports_ <= kSilentReports) return 0;
    return static_cast<double>(current_->reached_) / static_cast<double>(current_->count_);
  }

 private:
  static inline thread_local Stage* current_ = nullptr;
  Index count_;
  Index reached_ = 0;
  int reports_ = 0;
};

/// The whole cores that the control group allows, unless the user has chosen a thread count.
int cpu_quota() {
  if (std::getenv("OMP_NUM_THREADS")) return kMaxThreads;
  return static_cast<int>(std::min<double>(std::ceil(cgroup_limits().cores), kMaxThreads));
}

}  // namespace

int available_threads() {
  static const int quota = cpu_quota();
  return openmp_lost_in_fork() ? 1 : std::min(default_team_size(), quota);
}

Runner::Runner(const Execution& execution)
    : execution_(execution),
      n_threads_(execution.n_threads == 0 || openmp_lost_in_fork() ? available_threads()
                                                                   : execution.n_threads) {
  if (execution.n_threads < 0 || execution.n_threads > kMaxThreads) {
    fail("n_threads must be from 0 to ", kMaxThreads, ", got ", execution.n_threads, ".");
  }
}

void Runner::advance(double fraction) { billionths_done_ += std::llround(fraction * 1e9); }

void Runner::checkpoint() {
  if (cancelled_) throw Cancelled();
  if (!execution_.on_progress || std::this_thread::get_id() != owner_) return;
  if (Clock::now() - last_report_ < 50ms) return;
  try {
    const double done = static_cast<double>(billionths_done_) / 1e9;
    execution_.on_progress(done > 0 ? std::min(1.0, done) : Stage::report());
  } catch (...) {
    cancelled_ = true;
    throw;
  }
  last_report_ = Clock::now();
}

void Runner::parallel_for(Index count, double flops, Callback<Index, int> task) {
  const auto tasks = static_cast<double>(count);
  const auto team = static_cast<int>(
      std::min({static_cast<double>(n_threads_), tasks, tasks * flops / kFlopsPerThread}));
  if (team > 1 && !in_team_) {
    run_team(count, team, task);
    return;
  }
  Stage stage(count);
  for (Index i = 0; i < count; ++i) {
    stage.reach(i);
    if (i > 0) checkpoint();
    task(i, 0);
  }
}

void Runner::run_team(Index count, int team, Callback<Index, int> task) {
  std::atomic<Index> next = 0;
  std::atomic<int> busy = 0;
  std::mutex mutex;
  std::condition_variable all_idle;
  std::exception_ptr error;
  Index error_task = std::numeric_limits<Index>::max();

  // Tasks start in order and a started task finishes, so the lowest failing one is always seen.
  const auto guarded = [&](Index i, const auto& action) {
    try {
      action();
    } catch (const Cancelled&) {
      next = count;
    } catch (...) {
      next = count;
      const std::scoped_lock lock(mutex);
      if (i < error_task) {
        error_task = i;
        error = std::current_exception();
      }
    }
  };
  const auto work = [&](int thread) {
    ++busy;
    Stage stage(count);
    for (Index i = next++; i < count; i = next++) {
      stage.reach(i);
      guarded(i, [&] { task(i, thread); });
      guarded(-1, [&] { checkpoint(); });
    }
    if (--busy == 0 && thread != 0) {
      const std::scoped_lock lock(mutex);
      all_idle.notify_one();
    }
    // The calling thread must keep answering while others finish long tasks.
    if (thread != 0 || !execution_.on_progress) return;
    for (const auto idle_since = Clock::now(); busy > 0;) {
      guarded(-1, [&] { checkpoint(); });
      if (Clock::now() - idle_since < 100us) continue;
      std::unique_lock lock(mutex);
      all_idle.wait_for(lock, 25ms, [&] { return busy == 0; });
    }
  };

  in_team_ = true;
  run_on_team(team, work);
  in_team_ = false;
  if (error) std::rethrow_exception(error);
}

void Runner::parallel_ranges(Index count, double flops, Callback<Index, Index> task) {
  const Index step = round_up(static_cast<Index>(1e5 / std::max(flops, 1.0)) + 1, 8);
  parallel_for(ceil_div(count, step), flops * static_cast<double>(step),
               [&](Index i, int) { task(i * step, std::min(count, (i + 1) * step)); });
}

}  // namespace kendall_ext
