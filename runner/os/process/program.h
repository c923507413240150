// Finding and running other programs.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "runner/os/clock.h"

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

// The standard output of a command that succeeds within `patience`. One that takes longer is killed
// and not waited for, since it may be blocked in the kernel: the caller must reap strangers.
std::optional<std::string> OutputOf(std::vector<std::string> command, Nanos patience);

}  // namespace rankwatch
