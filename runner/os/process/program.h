// Finding other programs.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace rankwatch {

// The running executable.
std::filesystem::path OwnProgram();

// Where a file that is installed with it lies: in ../lib/rankwatch.
std::filesystem::path BundledFile(std::string_view name);

// The first executable of this name in the folders of PATH.
std::optional<std::filesystem::path> FindOnPath(std::string_view name);

// What a shell would run for `word`: a path if it has a slash, else a name on PATH.
std::optional<std::filesystem::path> ProgramNamed(std::string_view word);

// `words` as execve wants them. They must outlive the result.
std::vector<char*> PointersTo(std::vector<std::string>& words);

}  // namespace rankwatch
