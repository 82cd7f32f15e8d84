#pragma once
#include <filesystem>
#include <string_view>

namespace kendall_ext {

/// Writes a file beside `path` and renames it into place, so that a reader sees the old contents
/// or the new. Symbolic links are followed, even to a file that does not exist yet. A replaced file
/// keeps its permissions, and its owner and group as far as this process may set them.
///
/// What is not a plain file is written in place and never truncated: a device, a pipe, or an open
/// descriptor such as /dev/stdout, even if that leads to a plain file.
/// @throws std::filesystem::filesystem_error, leaving a plain file as it was.
void write_atomically(const std::filesystem::path& path, std::string_view bytes);

}  // namespace kendall_ext
