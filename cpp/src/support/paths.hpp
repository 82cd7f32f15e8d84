#pragma once
#include <filesystem>
#include <string>
#include <system_error>

namespace kendall_ext {

/// A path for a message. On Windows, path::string() would throw at a letter that the system's code
/// page lacks, and would give the others in that code page instead of UTF-8.
inline std::string path_text(const std::filesystem::path& path) {
  const std::u8string text = path.u8string();
  return {text.begin(), text.end()};
}

/// Throws a std::filesystem::filesystem_error. Use this and the overloads of std::filesystem that
/// take an error_code: on Windows, libc++ fails to build the exception for a path beyond ASCII.
[[noreturn]] void throw_file_error(const std::string& what, const std::filesystem::path& path,
                                   std::error_code code);

}  // namespace kendall_ext
