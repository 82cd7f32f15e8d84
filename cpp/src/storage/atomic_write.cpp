#include "storage/atomic_write.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <random>
#include <string>

namespace kendall_ext {

void write_atomically(const std::filesystem::path& path, std::string_view bytes) {
  const auto error = [&path](int code) {
    return std::filesystem::filesystem_error("cannot write", path, {code, std::generic_category()});
  };
  const std::filesystem::path target = std::filesystem::weakly_canonical(path);
  struct stat old{};
  const bool replacing = stat(target.c_str(), &old) == 0;
  // Renaming would replace a device or a write-protected file, which writing to it would not.
  if (replacing && !std::filesystem::is_regular_file(target)) {
    throw error(std::filesystem::is_directory(target) ? EISDIR : EINVAL);
  }
  if (replacing && access(target.c_str(), W_OK) != 0) throw error(errno);

  const std::filesystem::path draft =
      target.parent_path() / (".kendall_ext-" + std::to_string(std::random_device()()));
  constexpr auto kFlags = unsigned{O_WRONLY} | unsigned{O_CREAT} | unsigned{O_EXCL};
  const int file = open(draft.c_str(), kFlags, replacing ? 0600 : 0666);
  if (file < 0) throw error(errno);
  bool ok = !replacing || fchmod(file, old.st_mode & 0777U) == 0;
  while (ok && !bytes.empty()) {
    const ssize_t written = write(file, bytes.data(), bytes.size());
    if (written >= 0) bytes.remove_prefix(written);
    ok = written >= 0 || errno == EINTR;
  }
  int code = ok && fsync(file) == 0 ? 0 : errno;
  if (close(file) != 0 && code == 0) code = errno;
  if (code == 0 && std::rename(draft.c_str(), target.c_str()) != 0) code = errno;
  if (code == 0) return;
  unlink(draft.c_str());
  throw error(code);
}

}  // namespace kendall_ext
