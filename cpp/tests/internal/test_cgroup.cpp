// Reads limits from made-up copies of /proc and /sys/fs/cgroup in a temporary folder.
#include <exception>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <limits>
#include <map>
#include <random>
#include <string>

#include "../testing.hpp"
#include "support/cgroup.hpp"

namespace {

namespace fs = std::filesystem;
using Files = std::map<std::string, std::string>;

constexpr double kNone = std::numeric_limits<double>::infinity();
constexpr const char* kUnified =
    "22 1 8:1 / / rw - ext4 /dev/sda1 rw\n"
    "30 22 0:26 / /sys/fs/cgroup rw shared:4 - cgroup2 cgroup2 rw,nsdelegate";

/// Whether a process with these groups and mounts finds these limits among the files, whose paths
/// start at /sys/fs/cgroup.
bool finds(double bytes, double cores, const char* groups, const char* mounts, const Files& files) {
  const fs::path root =
      fs::temp_directory_path() / ("cgroup_test_" + std::to_string(std::random_device()()));
  const auto write = [](const fs::path& path, const std::string& text) {
    fs::create_directories(path.parent_path());
    std::ofstream(path) << text << "\n";
  };
  write(root / "proc/self/cgroup", groups);
  write(root / "proc/self/mountinfo", mounts);
  for (const auto& [name, text] : files) write(root / "sys/fs/cgroup" / name, text);
  const auto limits = kendall_ext::cgroup_limits(root);
  fs::remove_all(root);
  return limits.bytes == bytes && limits.cores == cores;
}

void test_version_2() {
  const Files container = {{"memory.max", "4000"}, {"cpu.max", "150000 100000"}};
  CHECK(finds(4000, 1.5, "0::/", kUnified, container));
  CHECK(finds(4000, 1.5, "0::/not/shown", kUnified, container));
  CHECK(finds(kNone, kNone, "0::/../outside", kUnified, container));

  const Files slurm = {{"job_7/memory.max", "8000"},
                       {"job_7/cpu.max", "400000 100000"},
                       {"job_7/step:0/memory.max", "9000"},
                       {"job_7/step:0/cpu.max", "100000 50000"},
                       {"job_7/step:0/task/memory.max", "max"},
                       {"job_7/step:0/task/cpu.max", "max 100000"},
                       {"job_8/memory.max", "10"}};
  CHECK(finds(8000, 2, "0::/job_7/step:0/task", kUnified, slurm));
  CHECK(finds(8000, 4, "0::/job_7", kUnified, slurm));
  CHECK(finds(kNone, kNone, "0::/", kUnified, slurm));
}

void test_version_1() {
  const Files slurm = {{"memory/memory.limit_in_bytes", "9223372036854771712"},
                       {"memory/job_7/memory.limit_in_bytes", "8000"},
                       {"memory/job_7/step/memory.limit_in_bytes", "9223372036854771712"},
                       {"memory/other/memory.limit_in_bytes", "10"},
                       {"cpu,cpuacct/cpu.cfs_quota_us", "-1"},
                       {"cpu,cpuacct/cpu.cfs_period_us", "100000"},
                       {"cpu,cpuacct/batch/cpu.cfs_quota_us", "50000"},
                       {"cpu,cpuacct/batch/cpu.cfs_period_us", "100000"}};
  CHECK(finds(8000, 0.5, "5:cpuset:/other\n4:memory:/job_7/step\n3:cpu,cpuacct:/batch\n0::/other",
              "31 30 0:27 / /sys/fs/cgroup/unified rw - cgroup2 cgroup2 rw\n"
              "32 30 0:28 / /sys/fs/cgroup/memory rw - cgroup cgroup rw,memory\n"
              "33 30 0:29 / /sys/fs/cgroup/cpu,cpuacct rw - cgroup cgroup rw,cpu,cpuacct",
              slurm));

  // A container without a namespace of its own sees the host's paths, but mounts only its group.
  const char* mount = R"(32 30 0:28 /pod\134x2d1 /sys/fs/cgroup/a\040b ro - cgroup none rw,memory)";
  const Files container = {{"a b/memory.limit_in_bytes", "4000"},
                           {"a b/app/memory.limit_in_bytes", "3000"}};
  CHECK(finds(4000, kNone, R"(4:memory:/pod\x2d1)", mount, container));
  CHECK(finds(3000, kNone, R"(4:memory:/pod\x2d1/app)", mount, container));
  CHECK(finds(kNone, kNone, R"(4:memory:/pod\x2d12)", mount, container));
}

void test_missing_and_damaged_files() {
  CHECK(finds(kNone, kNone, "", "", {}));
  CHECK(finds(kNone, kNone, "0::/", kUnified, {{"memory.max", ""}, {"cpu.max", "100 0"}}));
  CHECK(finds(kNone, kNone, "0:\n::", "\\ - cgroup", {}));
}

}  // namespace

int main() {
  try {
    test_version_2();
    test_version_1();
    test_missing_and_damaged_files();
  } catch (const std::exception& error) {
    std::cerr << error.what() << "\n";
    return 1;
  }
}
