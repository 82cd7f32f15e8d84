#include "support/cgroup.hpp"

#include <algorithm>
#include <charconv>
#include <fstream>
#include <sstream>
#include <string>
#include <vector>

namespace kendall_ext {
namespace {

namespace fs = std::filesystem;

/// One mount of a hierarchy of control groups.
struct Mount {
  fs::path top_group;  ///< The group that the mount point shows.
  fs::path point;
  std::string options;  ///< In v1 they name the hierarchy's controllers. Empty in v2.
};

/// The kernel writes a space or a backslash in a mount's paths as a backslash and 3 octal digits.
std::string unescaped(std::string text) {
  for (auto at = text.find('\\'); at < text.size() && at + 4 <= text.size();
       at = text.find('\\', at + 1)) {
    unsigned char code = 0;
    std::from_chars(text.data() + at + 1, text.data() + at + 4, code, 8);
    text.replace(at, 4, 1, static_cast<char>(code));
  }
  return text;
}

/// A line of mountinfo is "id parent device top point ... - type source options".
std::vector<Mount> cgroup_mounts(const fs::path& root) {
  std::vector<Mount> mounts;
  std::ifstream file(root / "proc/self/mountinfo");
  for (std::string line; std::getline(file, line);) {
    const auto dash = line.find(" - cgroup");
    if (dash == std::string::npos) continue;
    std::string skipped;
    std::string top;
    std::string point;
    std::string type;
    std::string options;
    std::istringstream(line) >> skipped >> skipped >> skipped >> top >> point;
    std::istringstream(line.substr(dash)) >> skipped >> type >> skipped >> options;
    mounts.push_back({.top_group = unescaped(top),
                      .point = root / fs::path(unescaped(point)).relative_path(),
                      .options = type == "cgroup2" ? "" : options});
  }
  return mounts;
}

/// Whether this is a mount of the hierarchy with these controllers. That of v2 names none.
bool serves(const Mount& mount, const std::string& controllers) {
  return ("," + mount.options + ",").find("," + controllers + ",") != std::string::npos;
}

/// Applies the limits of one group. No limit is written as "max", as -1 or as a huge number.
void tighten(CgroupLimits& limits, const fs::path& folder) {
  for (const char* name : {"memory.max", "memory.limit_in_bytes"}) {
    double bytes = 0;
    std::ifstream(folder / name) >> bytes;
    if (bytes > 0) limits.bytes = std::min(limits.bytes, bytes);
  }
  double quota = 0;
  double period = 0;
  if (!(std::ifstream(folder / "cpu.max") >> quota >> period)) {
    std::ifstream(folder / "cpu.cfs_quota_us") >> quota;
    std::ifstream(folder / "cpu.cfs_period_us") >> period;
  }
  if (quota > 0 && period > 0) limits.cores = std::min(limits.cores, quota / period);
}

/// Applies the limits of a group and of those of its ancestors that the mount shows.
void tighten_down_to(CgroupLimits& limits, const Mount& mount, const fs::path& group) {
  const fs::path below = group.lexically_relative(mount.top_group);
  if (below.empty() || *below.begin() == "..") return;  // The mount shows other groups.
  fs::path folder = mount.point;
  tighten(limits, folder);
  for (const fs::path& name : below) {
    if (name != ".") tighten(limits, folder /= name);
  }
}

}  // namespace

CgroupLimits cgroup_limits(const fs::path& root) {
  CgroupLimits limits;
  const std::vector<Mount> mounts = cgroup_mounts(root);
  std::ifstream file(root / "proc/self/cgroup");  // Each line is "id:controllers:group".
  std::string id;
  std::string controllers;
  std::string group;
  while (std::getline(file, id, ':') && std::getline(file, controllers, ':') &&
         std::getline(file, group)) {
    for (const Mount& mount : mounts) {
      if (serves(mount, controllers)) tighten_down_to(limits, mount, group);
    }
  }
  return limits;
}

}  // namespace kendall_ext
