#pragma once
#include <filesystem>
#include <string_view>

namespace kendall_ext {

/// Writes a file beside `path` and renames it into place, so that a reader sees the old contents
/// or the new. Symbolic links are followed, even to a file that does not exist yet. A replaced file
/// keeps its permissions and, except on Windows, its owner and group as far as we may set them.
///
/// What is not a plain file is written in place and never truncated: a device, a pipe, or an open
/// descriptor such as /dev/stdout, even if that leads to a plain file.
/// @throws std::filesystem::filesystem_error, leaving a plain file as it was.
void write_atomically(const std::filesystem::path& path, std::string_view bytes);

/// Lets a caller find out before long work that write_atomically would not replace a plain file:
/// it is write-protected or, on Windows, open in a program such as Excel.
/// @throws std::filesystem::filesystem_error
void require_replaceable(const std::filesystem::path& path);

}  // namespace kendall_ext
