// What to tell a user whose command line was not understood. `words` are the program's arguments.
#pragma once

#include <span>
#include <string>
#include <string_view>

namespace rankwatch {

// For a first word that is no subcommand.
std::string NoSuchSubcommand(std::span<const std::string> words);

// `known` are the subcommand's options, and `owners` the other subcommands that have this one.
std::string NoSuchOption(std::string_view subcommand, std::string_view option,
                         std::span<const std::string> known, std::span<const std::string> owners);

// If `word`, which stands in `words` with no `--` before it, is a program or a place of tests: a
// sentence with the command line that was meant. Otherwise empty.
std::string MissingDashes(std::span<const std::string> words, const std::string& word);

}  // namespace rankwatch
