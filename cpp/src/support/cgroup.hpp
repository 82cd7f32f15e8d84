#pragma once
#include <filesystem>
#include <limits>

namespace kendall_ext {

/// What Linux's control groups allow a process. Infinity stands for no limit.
struct CgroupLimits {
  double bytes = std::numeric_limits<double>::infinity();
  double cores = std::numeric_limits<double>::infinity();  ///< CPU seconds per second.
};

/// The tightest limits on this process's control group and its ancestors, in cgroup v1 and v2.
/// A container sets them on the top group that it shows, and Slurm on a job's group far below.
/// @param root the folder that holds proc/ and the mount points.
[[nodiscard]] CgroupLimits cgroup_limits(const std::filesystem::path& root = "/");

}  // namespace kendall_ext
