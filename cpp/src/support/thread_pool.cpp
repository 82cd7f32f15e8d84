#include "support/thread_pool.hpp"

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <system_error>
#include <thread>
#include <vector>

namespace kendall_ext {
namespace {

/// Long enough to bridge the gap between two parallel loops of one call, and short enough to leave
/// the cores to NumPy's threads after the call.
constexpr std::chrono::microseconds kSpinTime{100};

/// A signal from one thread to another, which spins for a moment before it sleeps.
class Signal {
 public:
  void send() {
    {
      const std::scoped_lock lock(mutex_);
      sent_ = true;
    }
    changed_.notify_one();
  }

  void receive() {
    const auto until = std::chrono::steady_clock::now() + kSpinTime;
    while (!sent_ && std::chrono::steady_clock::now() < until) {
    }
    if (!sent_) {
      std::unique_lock lock(mutex_);
      changed_.wait(lock, [&] { return sent_.load(); });
    }
    sent_ = false;
  }

 private:
  std::atomic<bool> sent_ = false;
  std::mutex mutex_;
  std::condition_variable changed_;
};

struct Helper {
  Signal start;
  Signal done;
  const Callback<int>* work = nullptr;
  int number = 0;

  [[noreturn]] void serve() {
    for (;;) {
      start.receive();
      (*work)(number);
      done.send();
    }
  }
};

/// Neither it nor its helpers are ever destroyed. Joining a thread while a DLL unloads would
/// deadlock, and at exit Windows has ended the threads already.
class Pool {
 public:
  std::vector<Helper*> hire(int count) {
    std::vector<Helper*> hired;
    hired.reserve(count);
    const std::scoped_lock lock(mutex_);
    while (std::ssize(hired) < count && (!idle_.empty() || add_helper())) {
      hired.push_back(idle_.back());
      idle_.pop_back();
    }
    return hired;
  }

  /// In reverse, so that the next call gives each helper the same number and so the same memory.
  void release(const std::vector<Helper*>& hired) {
    const std::scoped_lock lock(mutex_);
    idle_.insert(idle_.end(), hired.rbegin(), hired.rend());
  }

 private:
  bool add_helper() {
    auto helper = std::make_unique<Helper>();
    try {
      std::thread(&Helper::serve, helper.get()).detach();
    } catch (const std::system_error&) {
      return false;
    }
    idle_.push_back(helper.release());
    return true;
  }

  std::mutex mutex_;
  std::vector<Helper*> idle_;
};

}  // namespace

void run_on_pool(int size, Callback<int> work) {
  static Pool& pool = *new Pool;
  const std::vector<Helper*> helpers = pool.hire(size - 1);
  int number = 0;
  for (Helper* helper : helpers) {
    helper->work = &work;
    helper->number = ++number;
    helper->start.send();
  }
  work(0);
  for (Helper* helper : helpers) helper->done.receive();
  pool.release(helpers);
}

}  // namespace kendall_ext
