#pragma once
#include <filesystem>
#include <string>

namespace kendall_ext {

/// A path for a message. On Windows, path::string() would throw at a letter that the system's code
/// page lacks, and would give the others in that code page instead of UTF-8.
inline std::string path_text(const std::filesystem::path& path) {
  const std::u8string text = path.u8string();
  return {text.begin(), text.end()};
}

}  // namespace kendall_ext
