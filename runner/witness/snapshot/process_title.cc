#include "runner/witness/snapshot/process_title.h"

#include <elf.h>

#include <cstring>

#include "runner/os/fd.h"
#include "runner/os/proc.h"
#include "runner/text/phrases.h"
#include "runner/text/utf8.h"

namespace rankwatch {

namespace {

// The path that was executed, which no title overwrites.
std::string ExecutedPath(pid_t pid) {
  constexpr size_t kLongest = 4096;
  const std::string vector = ReadFile(ProcPath(pid, "auxv")).value_or("");
  for (size_t at = 0; at + sizeof(Elf64_auxv_t) <= vector.size(); at += sizeof(Elf64_auxv_t)) {
    Elf64_auxv_t entry{};
    std::memcpy(&entry, &vector[at], sizeof entry);
    if (entry.a_type != AT_EXECFN) continue;
    const std::string path = ReadMemory(pid, entry.a_un.a_val, kLongest);
    return path.substr(0, path.find('\0'));
  }
  return "";
}

}  // namespace

std::string TitleOf(pid_t pid) {
  constexpr size_t kLongest = 1024;
  const std::vector<std::string> words = ReadWords(pid, "cmdline");
  const std::string executed(BaseName(ExecutedPath(pid)));
  if (words.empty() || executed.empty()) return "";
  const std::string program(BaseName(ReadLink(pid, "exe")));
  const auto names_program = [&](const std::string& name) {
    return executed.starts_with(name) || program.starts_with(name);
  };
  const std::string& first = words.front();
  const bool is_path = first.substr(0, first.find(' ')).find('/') != std::string::npos;
  if (!is_path && !first.starts_with('-') && !names_program(first))
    return TextHead(first, kLongest);
  // PyTorch names its main thread, and a fork has the name of the thread that made it.
  const std::string name = ReadStat(pid).value_or(ProcStat{}).name;
  const bool of_thread = name.starts_with("pt_") || name.starts_with("Thread");
  return of_thread || names_program(name) ? "" : ValidText(name);
}

}  // namespace rankwatch
