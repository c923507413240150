// Numbers, ranks and commands as findings and reports word them.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace rankwatch {

// "166.02 GiB", "96 MiB", "512 B".
std::string BytesPhrase(std::uint64_t bytes);

// "4 ms", "0.4 s", "12 s", "3 min 20 s".
std::string SecondsPhrase(double seconds);

// "rank 3", "ranks 0-2,4-7". Order and repeats do not matter.
std::string RanksPhrase(std::vector<int> ranks);

// `words` as one line that a POSIX shell splits into the same words.
std::string ShellLine(std::span<const std::string> words);

// A short form of a command for a sentence: the program without its folder, on one line, cut at
// about 60 characters.
std::string CommandPhrase(std::span<const std::string> words);

// The name that a process gave itself, or else the short form of its command.
std::string CalledBy(const std::string& name, const auto& command) {
  if (name.empty()) return CommandPhrase(std::vector<std::string>(command.begin(), command.end()));
  return CommandPhrase(std::vector{name});
}

// "pid 4242 (python -m worker)". `command` is any range of strings.
std::string ProcessPhrase(int pid, const auto& command, const std::string& name = "") {
  const std::string words = CalledBy(name, command);
  return "pid " + std::to_string(pid) + (words.empty() ? "" : " (" + words + ")");
}

// What follows the last slash.
std::string_view BaseName(std::string_view path);

}  // namespace rankwatch
