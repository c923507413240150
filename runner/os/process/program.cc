#include "runner/os/process/program.h"

#include <unistd.h>

#include <cstdlib>
#include <sstream>

namespace rankwatch {
namespace {

bool IsExecutableFile(const std::filesystem::path& file) {
  std::error_code error;
  return access(file.c_str(), X_OK) == 0 && std::filesystem::is_regular_file(file, error);
}

}  // namespace

std::filesystem::path OwnProgram() { return std::filesystem::read_symlink("/proc/self/exe"); }

std::filesystem::path BundledFile(std::string_view name) {
  return OwnProgram().parent_path().parent_path() / "lib" / "rankwatch" / name;
}

std::optional<std::filesystem::path> FindOnPath(std::string_view name) {
  const char* path = std::getenv("PATH");
  std::istringstream folders(path ? path : "/usr/bin:/bin");
  for (std::string folder; std::getline(folders, folder, ':');) {
    const std::filesystem::path candidate = std::filesystem::path(folder) / name;
    if (IsExecutableFile(candidate)) return std::filesystem::absolute(candidate);
  }
  return std::nullopt;
}

std::optional<std::filesystem::path> ProgramNamed(std::string_view word) {
  if (word.find('/') == std::string_view::npos) return FindOnPath(word);
  if (!IsExecutableFile(word)) return std::nullopt;
  return word;
}

std::vector<char*> PointersTo(std::vector<std::string>& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

}  // namespace rankwatch
