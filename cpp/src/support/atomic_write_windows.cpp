#include <windows.h>

#include <algorithm>
#include <random>
#include <string>
#include <system_error>
#include <utility>
#include <vector>

#include "support/atomic_write.hpp"
#include "support/paths.hpp"

namespace kendall_ext {
namespace {

namespace fs = std::filesystem;

constexpr DWORD kShareAll = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE;

// A virus scanner or the search indexer holds a file for a moment after each change to it.
constexpr int kAttempts = 20;
constexpr DWORD kPauseMilliseconds = 50;

/// Windows's own words for a sharing violation speak of processes, and do not say what to do.
struct InUse : std::error_category {
  [[nodiscard]] const char* name() const noexcept override { return "file in use"; }
  [[nodiscard]] std::string message(int /*code*/) const override {
    return "it is open in another program, such as Excel; close it there and try again";
  }
  [[nodiscard]] std::error_condition default_error_condition(int /*code*/) const noexcept override {
    return std::errc::permission_denied;
  }
};

[[noreturn]] void throw_error(DWORD code) {
  static const InUse in_use;
  if (code == ERROR_SHARING_VIOLATION) throw std::system_error(static_cast<int>(code), in_use);
  throw std::system_error(static_cast<int>(code), std::system_category());
}

void checked(BOOL succeeded) {
  if (!succeeded) throw_error(GetLastError());
}

/// Repeats a system call while it fails with `busy`. Returns its last error, or 0.
template <class Call>
DWORD patiently(DWORD busy, const Call& call) {
  for (int attempt = 1; !call(); ++attempt) {
    const DWORD error = GetLastError();
    if ((error != busy && error != ERROR_SHARING_VIOLATION) || attempt == kAttempts) return error;
    Sleep(kPauseMilliseconds);
  }
  return 0;
}

/// Owns a handle that is open for writing.
class File {
 public:
  File() = default;
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File() { close(); }

  /// Returns the error, or 0.
  DWORD open(const fs::path& path, DWORD disposition, void* security = nullptr) {
    SECURITY_ATTRIBUTES attributes{sizeof attributes, security, FALSE};
    return patiently(ERROR_SHARING_VIOLATION, [&] {
      handle_ = CreateFileW(path.c_str(), GENERIC_WRITE, kShareAll, &attributes, disposition,
                            FILE_ATTRIBUTE_NORMAL, nullptr);
      return handle_ != INVALID_HANDLE_VALUE;
    });
  }

  void close() {
    if (handle_ != INVALID_HANDLE_VALUE) CloseHandle(std::exchange(handle_, INVALID_HANDLE_VALUE));
  }

  [[nodiscard]] bool is_plain() const { return GetFileType(handle_) == FILE_TYPE_DISK; }

  void write_and_close(std::string_view bytes, bool durable) {
    constexpr std::size_t kMostAtOnce = 1U << 24U;  // Network drives refuse much larger writes.
    while (!bytes.empty()) {
      const auto size = static_cast<DWORD>(std::min(bytes.size(), kMostAtOnce));
      DWORD written = 0;
      checked(WriteFile(handle_, bytes.data(), size, &written, nullptr));
      bytes.remove_prefix(written);
    }
    if (durable) checked(FlushFileBuffers(handle_));
    close();
  }

 private:
  HANDLE handle_ = INVALID_HANDLE_VALUE;
};

/// The form of a path that may be longer than 260 characters, as a draft's may be.
fs::path extended(const fs::path& path) {
  std::wstring full(GetFullPathNameW(path.c_str(), 0, nullptr, nullptr), L'\0');
  full.resize(
      GetFullPathNameW(path.c_str(), static_cast<DWORD>(full.size()), full.data(), nullptr));
  checked(!full.empty());
  if (full.starts_with(LR"(\\?\)") || full.starts_with(LR"(\\.\)")) return full;
  return full.starts_with(LR"(\\)") ? LR"(\\?\UNC)" + full.substr(1) : LR"(\\?\)" + full;
}

/// The links must not form a loop.
fs::path follow_links(fs::path path) {
  for (std::error_code error; fs::is_symlink(path, error);) {
    path = path.parent_path() / fs::read_symlink(path, error);
    if (error) throw std::system_error(error);
  }
  return path;
}

/// A security descriptor with the file's access list. It is empty where the drive has no such
/// lists.
std::vector<char> access_list(const fs::path& path) {
  DWORD size = 0;
  GetFileSecurityW(path.c_str(), DACL_SECURITY_INFORMATION, nullptr, 0, &size);
  std::vector<char> descriptor(size);
  if (size > 0) {
    checked(
        GetFileSecurityW(path.c_str(), DACL_SECURITY_INFORMATION, descriptor.data(), size, &size));
  }
  return descriptor;
}

/// Renaming says only "access denied" of a file that is open. Opening it to delete it says why.
void require_not_open(const fs::path& path) {
  const DWORD error = patiently(ERROR_SHARING_VIOLATION, [&] {
    HANDLE handle =
        CreateFileW(path.c_str(), GENERIC_WRITE | DELETE, 0, nullptr, OPEN_EXISTING, 0, nullptr);
    return handle != INVALID_HANDLE_VALUE && CloseHandle(handle);
  });
  if (error != 0) throw_error(error);
}

/// ReplaceFileW would carry the access list over, but leaves a moment in which there is no file.
void replace(const fs::path& target, bool exists, std::string_view bytes) {
  std::vector<char> security = exists ? access_list(target) : std::vector<char>();
  const fs::path draft =
      target.parent_path() / (".kendall_ext-" + std::to_string(std::random_device()()));
  File file;
  if (const DWORD error = file.open(draft, CREATE_NEW, security.empty() ? nullptr : &security[0])) {
    throw_error(error);
  }
  try {
    file.write_and_close(bytes, true);
    const DWORD error = patiently(ERROR_ACCESS_DENIED, [&] {
      return MoveFileExW(draft.c_str(), target.c_str(),
                         MOVEFILE_REPLACE_EXISTING | MOVEFILE_WRITE_THROUGH);
    });
    if (error != 0 && exists) require_not_open(target);
    if (error != 0) throw_error(error);
  } catch (...) {
    file.close();
    DeleteFileW(draft.c_str());
    throw;
  }
}

}  // namespace

void require_replaceable(const fs::path& path) {
  try {
    std::error_code unknown;
    if (fs::is_regular_file(path, unknown)) require_not_open(extended(path));
  } catch (const std::system_error& error) {
    throw_file_error("cannot write", path, error.code());
  }
}

void write_atomically(const fs::path& path, std::string_view bytes) {
  try {
    // This also refuses a write-protected file and a loop of links.
    File old;
    const DWORD error = old.open(extended(path), OPEN_EXISTING);
    if (error == 0 && !old.is_plain()) {
      old.write_and_close(bytes, false);
    } else if (error == 0 || error == ERROR_FILE_NOT_FOUND) {
      old.close();
      replace(extended(follow_links(path)), error == 0, bytes);
    } else if (std::error_code unknown; fs::is_directory(path, unknown)) {
      throw std::system_error(std::make_error_code(std::errc::is_a_directory));
    } else {
      throw_error(error);
    }
  } catch (const std::system_error& error) {
    throw_file_error("cannot write", path, error.code());
  }
}

}  // namespace kendall_ext
