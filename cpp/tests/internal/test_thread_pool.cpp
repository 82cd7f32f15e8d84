// The pool of threads that a build without OpenMP uses.
#include <atomic>
#include <chrono>
#include <exception>
#include <iostream>
#include <set>
#include <thread>
#include <vector>

#include "../testing.hpp"
#include "support/thread_pool.hpp"

namespace {

using kendall_ext::run_on_pool;

/// The threads of one team, which all wait for each other and so must run at once.
std::vector<std::thread::id> members(int size) {
  std::vector<std::thread::id> ids(size);
  std::atomic<int> arrived = 0;
  run_on_pool(size, [&](int number) {
    ids[number] = std::this_thread::get_id();
    for (++arrived; arrived < size;) std::this_thread::yield();
  });
  return ids;
}

void test_a_team_runs_at_once_and_is_reused() {
  const auto first = members(5);
  CHECK(first[0] == std::this_thread::get_id());
  CHECK(std::set(first.begin(), first.end()).size() == 5);
  CHECK(members(1).size() == 1 && members(3)[2] == first[2]);
  std::this_thread::sleep_for(std::chrono::milliseconds(20));  // The helpers fall asleep.
  CHECK(members(5) == first);
}

void test_callers_do_not_share_helpers() {
  constexpr int kRounds = 200;
  std::vector<std::vector<int>> counts{{0, 0}, {0, 0, 0}, {0, 0, 0, 0}};
  std::vector<std::thread> callers;
  callers.reserve(counts.size());
  for (std::vector<int>& own : counts) {
    callers.emplace_back([&own] {
      for (int round = 0; round < kRounds; ++round) {
        run_on_pool(static_cast<int>(own.size()), [&](int number) { ++own[number]; });
      }
    });
  }
  for (std::thread& caller : callers) caller.join();
  for (const std::vector<int>& own : counts) CHECK(own == std::vector(own.size(), kRounds));
}

void test_a_helper_may_start_a_team() {
  std::atomic<int> calls = 0;
  run_on_pool(3, [&](int) { run_on_pool(2, [&](int) { ++calls; }); });
  CHECK(calls == 6);
}

}  // namespace

int main() {
  try {
    test_a_team_runs_at_once_and_is_reused();
    test_callers_do_not_share_helpers();
    test_a_helper_may_start_a_team();
    return 0;
  } catch (const std::exception& error) {
    std::cerr << error.what() << "\n";
    return 1;
  }
}
