#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <random>
#include <string>
#include <system_error>
#include <utility>

#ifdef __linux__
#include <linux/limits.h>
#include <sys/xattr.h>
#endif

#include "support/atomic_write.hpp"

namespace kendall_ext {
namespace {

namespace fs = std::filesystem;

constexpr unsigned kWrite = unsigned{O_WRONLY} | unsigned{O_CLOEXEC} | unsigned{O_NOCTTY};

/// The result of a system call, unless it failed.
int checked(int result) {
  if (result < 0) throw std::system_error(errno, std::generic_category());
  return result;
}

/// Owns a descriptor that is open for writing.
class File {
 public:
  explicit File(int descriptor) : descriptor_(checked(descriptor)) {}
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File() {
    if (descriptor_ >= 0) close(descriptor_);
  }

  [[nodiscard]] int descriptor() const { return descriptor_; }

  void write_and_close(std::string_view bytes, bool durable) {
    while (!bytes.empty()) {
      const ssize_t written = write(descriptor_, bytes.data(), bytes.size());
      if (written >= 0) {
        bytes.remove_prefix(written);
      } else if (errno == EAGAIN) {  // An inherited pipe may be full and non-blocking.
        pollfd room{descriptor_, POLLOUT, 0};
        poll(&room, 1, -1);
      } else if (errno != EINTR) {
        checked(-1);
      }
    }
    if (durable) checked(fsync(descriptor_));
    checked(close(std::exchange(descriptor_, -1)));
  }

 private:
  int descriptor_;
};

/// Whether the path is in /dev/fd, or in one of the folders like it under Linux's /proc.
bool names_descriptor(const fs::path& path) {
  std::error_code unreachable;  // This leaves `folder` empty.
  const fs::path folder = fs::canonical(path.parent_path(), unreachable);
  return folder == "/dev/fd" ||
         (folder.native().starts_with("/proc/") && folder.filename() == "fd");
}

/// Follows symbolic links, but not past a descriptor: the file behind one is not ours to replace.
/// The links must not form a loop.
fs::path follow_links(fs::path path) {
  while (!names_descriptor(path) && fs::is_symlink(path)) {
    path = path.parent_path() / fs::read_symlink(path);
  }
  return path;
}

/// A copy of one of our own descriptors shares its position, so that what is written to it before
/// and after stays in order. Opening it anew would not.
int open_in_place(const fs::path& path) {
  std::error_code absent;
  for (const char* own : {"/dev/fd", "/proc/self/fd", "/proc/thread-self/fd"}) {
    if (fs::equivalent(path.parent_path(), own, absent)) {
      return fcntl(std::stoi(path.filename()), F_DUPFD_CLOEXEC, 0);
    }
  }
  return open(path.c_str(), kWrite | unsigned{O_APPEND});
}

/// With an access control list, a mode's group bits are the most that anyone on the list may do.
/// Copying them without the list would grant that much to the whole group.
void copy_access_list([[maybe_unused]] const fs::path& from, [[maybe_unused]] int to) {
#ifdef __linux__
  constexpr const char* kName = "system.posix_acl_access";
  std::string list(XATTR_SIZE_MAX, '\0');
  const ssize_t size = getxattr(from.c_str(), kName, list.data(), list.size());
  if (size > 0) {
    checked(fsetxattr(to, kName, list.data(), size, 0));
  } else {
    fremovexattr(to, kName);  // A new file inherits its folder's list.
  }
#endif
}

void copy_access(const fs::path& from, const struct stat& old, int to) {
  // Only root may give a file away, and others may only choose among their own groups.
  const bool same_group = fchown(to, old.st_uid, old.st_gid) == 0 ||
                          fchown(to, static_cast<uid_t>(-1), old.st_gid) == 0;
  copy_access_list(from, to);
  unsigned mode = old.st_mode & 0777U;
  if (!same_group) mode &= 0707U | (mode << 3U);  // Another group gets no more than everyone had.
  fchmod(to, mode);                               // Some file systems have no modes.
}

/// @param old the file that is there, or null.
void replace(const fs::path& target, const struct stat* old, std::string_view bytes) {
  // Renaming would replace a write-protected file, which writing to it would not.
  if (old) checked(access(target.c_str(), W_OK));
  const fs::path draft =
      target.parent_path() / (".kendall_ext-" + std::to_string(std::random_device()()));
  File file(open(draft.c_str(), kWrite | unsigned{O_CREAT} | unsigned{O_EXCL}, old ? 0600 : 0666));
  try {
    if (old) copy_access(target, *old, file.descriptor());
    file.write_and_close(bytes, true);
    fs::rename(draft, target);
  } catch (...) {
    unlink(draft.c_str());
    throw;
  }
}

}  // namespace

void require_replaceable(const fs::path& path) {
  if (fs::is_regular_file(path) && access(path.c_str(), W_OK) != 0) {
    throw fs::filesystem_error("cannot write", path, {errno, std::generic_category()});
  }
}

void write_atomically(const fs::path& path, std::string_view bytes) {
  try {
    // This also refuses a loop of links, and a link that the system forbids us to follow.
    struct stat old{};
    const bool exists = stat(path.c_str(), &old) == 0;
    if (!exists && errno != ENOENT) checked(-1);
    const fs::path target = follow_links("." / path);
    if (exists && (!S_ISREG(old.st_mode) || names_descriptor(target))) {
      if (S_ISDIR(old.st_mode)) throw std::system_error(EISDIR, std::generic_category());
      File(open_in_place(target)).write_and_close(bytes, false);
    } else {
      replace(target, exists ? &old : nullptr, bytes);
    }
  } catch (const std::system_error& error) {
    throw fs::filesystem_error("cannot write", path, error.code());
  }
}

}  // namespace kendall_ext
