#pragma once

#include <filesystem>
#include <string>

namespace rankwatch {

// The text of a file or pipe that describes a run, with LF line ends and no byte order mark. UTF-16
// that has such a mark becomes UTF-8; other bytes stay, since a comment may be in any encoding.
// Throws InputError, which names the file, when it cannot be read, is too large or is binary.
std::string ReadInputFile(const std::filesystem::path& path);

}  // namespace rankwatch
