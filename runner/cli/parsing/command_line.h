#pragma once

#include <string>
#include <vector>

namespace rankwatch {

// Runs the subcommand that `words`, the program's arguments, name, or prints the help that they ask
// for. Returns the exit status. Throws InputError for bad usage, and what the subcommand throws.
int FollowCommandLine(std::vector<std::string> words);

}  // namespace rankwatch
