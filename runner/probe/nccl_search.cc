#include "runner/probe/nccl_search.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <re2/re2.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <iterator>
#include <sstream>
#include <system_error>

#include "runner/os/fd.h"
#include "runner/os/process/program.h"
#include "runner/os/process/wait_status.h"
#include "runner/os/signals.h"
#include "runner/probe/facts.h"
#include "runner/text/fact_names.h"
#include "runner/text/phrases.h"
#include "runner/text/programs.h"
#include "runner/text/utf8.h"

namespace rankwatch {
namespace {

namespace fs = std::filesystem;

using Words = std::vector<std::string>;

constexpr const char* kFindNccl =
#include "embedded/find_nccl.py.inc"
    ;

pb::Fact NcclAt(std::string_view path, std::string_view how) {
  pb::Fact fact = Present(fact::kNccl, "", how);
  fact.set_path(ValidText(path));
  return fact;
}

// The end of both streams of a command, and how it ended. The probe's own time limit bounds it.
// They go to a file: a pipe would stay open for as long as any daemon that the command has started.
std::pair<std::string, WaitStatus> RunToEnd(Words command) {
  constexpr std::uint64_t kMostBytes = 1 << 20;
  const Fd output(memfd_create("output", MFD_CLOEXEC));
  if (!output) ThrowErrno("cannot make a file for the output of " + command.front());
  posix_spawn_file_actions_t streams;
  posix_spawn_file_actions_init(&streams);
  posix_spawn_file_actions_adddup2(&streams, output.Get(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&streams, output.Get(), STDERR_FILENO);
  pid_t child = 0;
  const int error = posix_spawnp(&child, command.front().c_str(), &streams, nullptr,
                                 PointersTo(command).data(), environ);
  posix_spawn_file_actions_destroy(&streams);
  if (error != 0)
    throw std::system_error(error, std::generic_category(), "cannot run " + command.front());
  int status = 0;
  if (TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) < 0)
    ThrowErrno("cannot wait for " + command.front());
  const std::uint64_t size = RegularFileSize(output.Get()).value_or(0);
  const std::uint64_t kept = std::min(size, kMostBytes);
  return {ReadAt(output.Get(), size - kept, kept), WaitStatus(status)};
}

pb::Fact NcclOfPython(Words python) {
  if (const char* chosen = std::getenv("VLLM_NCCL_SO_PATH"); chosen != nullptr && *chosen != '\0')
    return NcclAt(chosen, "named by VLLM_NCCL_SO_PATH");
  const std::string name = ShellLine(python);
  python.insert(python.end(), {"-c", kFindNccl});
  auto [output, status] = RunToEnd(python);
  static const RE2 kAnswer("\nnccl found\t(\\w+)\t(.*)\t(.*)\n", RE2::Latin1);
  std::string kind;
  std::string how;
  std::string what;
  if (!RE2::PartialMatch(output, kAnswer, &kind, &how, &what)) {
    output.erase(output.find_last_not_of(" \r\n") + 1);
    return Undetermined(
        fact::kNccl,
        fmt::format("asked for its NCCL, {} {}{}{}", name,
                    status.Exited() ? fmt::format("exited with status {}", status.ExitCode())
                                    : "died of " + SignalName(status.FatalSignal()),
                    output.empty() ? "" : ": ", output.substr(output.rfind('\n') + 1)));
  }
  if (kind == "none")
    return NoNccl(name + " finds no NCCL: none with torch, in a wheel or by the loader");
  how += " in " + name;
  return kind == "static" ? Present(fact::kNccl, what, how) : NcclAt(what, how);
}

// The words of a script's "#!" line; none for any other file.
Words InterpreterOf(const fs::path& program) {
  const std::string head = ReadAt(Fd::Open(program, O_RDONLY).Get(), 0, 512);
  if (!head.starts_with("#!")) return {};
  std::istringstream line(head.substr(2, head.find('\n') - 2));
  return {std::istream_iterator<std::string>(line), {}};
}

std::optional<pb::Fact> NcclLinkedTo(const fs::path& program) {
  constexpr int kNotStarted = 127;
  const std::string name = program.filename();
  // $ORIGIN is the folder of the file itself, not of a link to it.
  const auto [listed, status] =
      RunToEnd({FindOnPath("ldd").value_or("/usr/bin/ldd"), fs::canonical(program)});
  if (!status.Exited() || status.ExitCode() == kNotStarted)
    return Undetermined(fact::kNccl, "ldd could not list what " + name + " needs: " + listed);
  static const RE2 kLine(R"((?m)^\s*libnccl(?:-[0-9a-f]{8})?\.so[.\d]* => (.*?)(?: \(0x\w+\))?$)",
                         RE2::Latin1);
  std::string path;
  if (!RE2::PartialMatch(listed, kLine, &path)) return std::nullopt;
  if (path == "not found")
    return NoNccl("the loader does not find the NCCL that " + name + " needs");
  return NcclAt(path, "linked to " + name);
}

// A script may be a mere launcher of a later word, so all are looked at.
std::optional<pb::Fact> NcclOfPrograms(const Words& words) {
  static const RE2 kShell("(ba|da|z|k)?sh");
  Words python;
  Words guess;
  for (auto word = words.begin(); word != words.end(); ++word) {
    if (NamesPython(*word)) return NcclOfPython({word, words.end()});
    const std::optional<fs::path> program = ProgramNamed(*word);
    if (!program) continue;
    const Words interpreter = InterpreterOf(*program);
    const fs::path beside = program->parent_path() / "python3";
    if (std::ranges::any_of(interpreter, NamesPython)) {
      if (python.empty()) python = interpreter;
    } else if (!interpreter.empty() && access(beside.c_str(), X_OK) == 0) {
      guess = {beside};  // pip's scripts for a long path start in a shell, and so do pyenv's.
    } else if (!interpreter.empty() || RE2::FullMatch(program->filename().string(), kShell)) {
      if (FindOnPath("python3")) guess = {"python3"};
    } else if (std::optional<pb::Fact> linked = NcclLinkedTo(*program)) {
      return linked;
    }
  }
  if (python.empty()) python = guess;
  return python.empty() ? std::nullopt : std::optional(NcclOfPython(python));
}

}  // namespace

pb::Fact NoNccl(std::string_view why) {
  return Absent(fact::kNccl, why,
                "pip install nvidia-nccl-cu13 (or -cu12), or put the folder of libnccl.so.2 on "
                "LD_LIBRARY_PATH");
}

pb::Fact SearchNccl(const pb::ProbeRequest& request) {
  if (!request.nccl_path().empty()) {
    return fs::exists(request.nccl_path()) ? NcclAt(request.nccl_path(), "")
                                           : NoNccl(request.nccl_path() + " does not exist");
  }
  if (dlopen(kNcclLibrary, RTLD_LAZY | RTLD_NOLOAD) != nullptr)
    return NcclAt(kNcclLibrary, "preloaded");
  if (!request.python().empty()) return NcclOfPython({request.python()});
  return NcclOfPrograms({request.programs().begin(), request.programs().end()})
      .value_or(NcclAt(kNcclLibrary, "found by the loader"));
}

}  // namespace rankwatch
