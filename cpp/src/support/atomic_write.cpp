#include "support/atomic_write.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <random>
#include <string>

namespace kendall_ext {
namespace {

/// Writes and closes a file, and returns the error code or 0.
int write_all(int file, std::string_view bytes, bool durable) {
  bool ok = true;
  while (ok && !bytes.empty()) {
    const ssize_t written = write(file, bytes.data(), bytes.size());
    if (written >= 0) bytes.remove_prefix(written);
    ok = written >= 0 || errno == EINTR;
  }
  const int code = ok && (!durable || fsync(file) == 0) ? 0 : errno;
  return close(file) != 0 && code == 0 ? errno : code;
}

}  // namespace

void write_atomically(const std::filesystem::path& path, std::string_view bytes) {
  const auto check = [&path](int code) {
    if (code == 0) return;
    throw std::filesystem::filesystem_error("cannot write", path, {code, std::generic_category()});
  };
  struct stat old{};
  const bool replacing = stat(path.c_str(), &old) == 0;
  if (replacing && !std::filesystem::is_regular_file(path)) {
    const int device = open(path.c_str(), O_WRONLY);
    check(device < 0 ? errno : write_all(device, bytes, false));
    return;
  }
  // Renaming would replace a write-protected file, which writing to it would not.
  if (replacing && access(path.c_str(), W_OK) != 0) check(errno);

  const std::filesystem::path target = std::filesystem::weakly_canonical(path);
  const std::filesystem::path draft =
      target.parent_path() / (".kendall_ext-" + std::to_string(std::random_device()()));
  constexpr auto kFlags = unsigned{O_WRONLY} | unsigned{O_CREAT} | unsigned{O_EXCL};
  const int file = open(draft.c_str(), kFlags, replacing ? 0600 : 0666);
  if (file < 0) check(errno);
  int code = write_all(file, bytes, true);
  if (code == 0 && replacing) chmod(draft.c_str(), old.st_mode & 0777U);
  if (code == 0 && std::rename(draft.c_str(), target.c_str()) != 0) code = errno;
  if (code != 0) unlink(draft.c_str());
  check(code);
}

}  // namespace kendall_ext
