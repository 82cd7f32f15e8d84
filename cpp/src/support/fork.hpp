#pragma once

namespace kendall_ext {

/// Whether this process is a forked child whose parent may have started OpenMP's threads.
/// libgomp's threads do not survive a fork, and a parallel region in the child waits for them for
/// ever. Any library in the parent may have started them, so such a child must stay serial.
[[nodiscard]] bool openmp_lost_in_fork();

}  // namespace kendall_ext
