#include "runner/os/process/program.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <sstream>

#include "runner/os/fd.h"
#include "runner/os/process/wait_status.h"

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

std::optional<std::string> OutputOf(std::vector<std::string> command, Nanos patience) {
  auto [reader, writer] = MakePipe();
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, writer.Get(), STDOUT_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
  pid_t pid = 0;
  const int error =
      posix_spawn(&pid, command[0].c_str(), &actions, nullptr, PointersTo(command).data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) return std::nullopt;
  writer.Close();

  const Nanos deadline = MonotonicNow() + patience;
  std::string output;
  std::array<char, 16384> buffer;
  while (true) {
    pollfd request{reader.Get(), POLLIN, 0};
    const auto left_ms = static_cast<int>((deadline - MonotonicNow()) / kMillisecond);
    if (left_ms <= 0 || TEMP_FAILURE_RETRY(poll(&request, 1, left_ms)) != 1) {
      kill(pid, SIGKILL);
      return std::nullopt;
    }
    const ssize_t got = read(reader.Get(), buffer.data(), buffer.size());
    if (got <= 0) break;
    output.append(buffer.data(), got);
  }
  int word = 0;
  if (waitpid(pid, &word, 0) != pid || !WaitStatus(word).Succeeded()) return std::nullopt;
  return output;
}

}  // namespace rankwatch
