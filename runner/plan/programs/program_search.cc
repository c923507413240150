#include "runner/plan/programs/program_search.h"

#include <fmt/format.h>
#include <fnmatch.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <sstream>
#include <string>
#include <vector>

#include "runner/plan/input/shell_words.h"
#include "runner/text/input_error.h"
#include "runner/text/nearest.h"
#include "runner/text/quoting.h"

namespace rankwatch {
namespace {

namespace fs = std::filesystem;

constexpr const char* kBuiltInSuites = "rankwatch-worker";

bool IsFile(const fs::path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored);
}

bool IsProgram(const fs::path& path) { return access(path.c_str(), X_OK) == 0 && IsFile(path); }

std::string PathVariable(const pb::Entry& entry) {
  if (const auto own = entry.env().find("PATH"); own != entry.env().end()) return own->second;
  const bool dropped = std::ranges::any_of(entry.drop_env(), [](const std::string& glob) {
    return fnmatch(glob.c_str(), "PATH", 0) == 0;
  });
  const char* inherited = dropped ? nullptr : std::getenv("PATH");
  return inherited != nullptr ? inherited : "/bin:/usr/bin";  // As execvp has it.
}

std::vector<fs::path> PathFolders(const pb::Entry& entry) {
  std::vector<fs::path> folders;
  std::istringstream items(PathVariable(entry) + ":");
  for (std::string item; std::getline(items, item, ':');) {
    folders.push_back(fs::path(entry.directory()) / item);
  }
  return folders;
}

// "; " and why `word` may name no program: it needs a shell, or is a slip for one in `folders`.
std::string WhyNoProgram(const fs::path& word, const std::vector<fs::path>& folders) {
  constexpr std::array kOfShells = {"cd", "export", "source", ".", "set", "ulimit", "module"};
  if (std::string hint = PathHint(word.native()); !hint.empty()) return hint;
  if (std::ranges::count(kOfShells, word.native()) > 0)
    return R"(; only a shell has it, so write [sh, -c, "..."])";
  if (word.native().find('=') != std::string::npos) return "; set a variable with env";
  const size_t space = word.native().find(' ');
  if (space != std::string::npos && space < word.native().find('/'))
    return "; each argument must be a word of its own, so put no quotes around the whole";
  std::vector<std::string> names;
  for (const fs::path& folder : folders) {
    std::error_code error;
    for (fs::directory_iterator file(folder, error); file != end(file); file.increment(error)) {
      if (IsProgram(file->path())) names.push_back(file->path().filename());
    }
  }
  std::ranges::sort(names);
  const std::string nearest = Nearest(word.filename().string(), names);
  if (nearest.empty()) return "";
  return fmt::format("; did you mean {}?", Quoted((word.parent_path() / nearest).string()));
}

[[noreturn]] void RefuseUnexecutable(const std::string& word) {
  throw InputError(fmt::format("command {} is not executable; chmod +x it, or name its interpreter",
                               Quoted(word)));
}

fs::path FindFromFolder(const std::string& word, const fs::path& folder) {
  fs::path file = folder / word;
  if (IsProgram(file)) return file;
  if (IsFile(file)) RefuseUnexecutable(word);
  std::error_code ignored;
  if (fs::is_directory(file, ignored)) {
    throw InputError(fmt::format("command {} is a folder", Quoted(word)));
  }
  const std::string where = word.starts_with('/') ? "" : " in " + Quoted(folder.string());
  throw InputError(fmt::format("command {} was not found{}{}", Quoted(word), where,
                               WhyNoProgram(word, {file.parent_path()})));
}

fs::path FindInPath(pb::Entry& entry) {
  const std::string word = entry.command(0);
  const std::vector<fs::path> folders = PathFolders(entry);
  for (const fs::path& folder : folders) {
    if (IsProgram(folder / word)) return folder / word;
  }
  if (word == kBuiltInSuites) {
    fs::path beside = fs::read_symlink("/proc/self/exe").replace_filename(word);
    if (IsProgram(beside)) {
      entry.set_command(0, beside);
      return beside;
    }
  }
  for (const fs::path& folder : folders) {
    if (IsFile(folder / word)) RefuseUnexecutable(folder / word);
  }
  const bool is_here = IsProgram(fs::path(entry.directory()) / word);
  throw InputError(fmt::format("command {} was not found in PATH{}", Quoted(word),
                               is_here ? fmt::format("; did you mean {}?", Quoted("./" + word))
                                       : WhyNoProgram(word, folders)));
}

// The kernel would say only that there is no such file, which reads as if the script were missing.
void ExpectInterpreter(const std::string& word, ProgramFile& file) {
  const std::vector<std::string>& line = file.Interpreter();
  if (line.empty()) return;
  const bool through_env = line.size() == 2 && line[0].ends_with("/env");
  if (line[through_env ? 1 : 0].ends_with('\r')) {
    throw InputError(
        fmt::format("command {} has Windows line ends (CRLF); save it with LF", Quoted(word)));
  }
  if (line[0].starts_with('/') && !IsFile(line[0])) {
    throw InputError(fmt::format("command {} is a script for {}, which was not found", Quoted(word),
                                 Quoted(line[0])));
  }
}

}  // namespace

ProgramFile& ProgramSearch::Find(pb::Entry& entry) {
  if (entry.command().empty() || entry.command(0).empty()) throw InputError("the command is empty");
  const std::string word = entry.command(0);
  const std::tuple key(word, entry.directory(), PathVariable(entry));
  auto known = found_.find(key);
  if (known == found_.end()) {
    ProgramFile file(word.find('/') == std::string::npos ? FindInPath(entry)
                                                         : FindFromFolder(word, entry.directory()));
    ExpectInterpreter(word, file);
    known = found_.emplace(key, Found{entry.command(0), file}).first;
  }
  entry.set_command(0, known->second.word);
  return known->second.file;
}

}  // namespace rankwatch
