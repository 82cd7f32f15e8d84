#pragma once
#include <filesystem>
#include <string_view>

namespace kendall_ext {

/// Writes a file beside `path` and renames it into place, so that a reader sees the old contents
/// or the new. A replaced file keeps its permissions, and a symbolic link keeps pointing to it. A
/// device or pipe, which cannot be replaced, is written directly.
/// @throws std::filesystem::filesystem_error after removing what it wrote.
void write_atomically(const std::filesystem::path& path, std::string_view bytes);

}  // namespace kendall_ext
