// The folder that holds a worker's scratch folder, and by default pytest's captures too.
#pragma once

#include <optional>
#include <string>

namespace rankwatch {

// What to tell a user when something could not be written there.
inline constexpr const char* kTemporaryFolderRemedy = "set TMPDIR to a folder that has room";

// "the temporary folder /tmp is full", if it has no room for another block or another file.
std::optional<std::string> FullTemporaryFolderPhrase();

}  // namespace rankwatch
