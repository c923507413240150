// The commands that rankwatch starts itself. They are no part of its interface.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "runner/cli/commands/commands.h"
#include "runner/os/process/launcher.h"
#include "runner/probe/probe_child.h"
#include "runner/spawn/worker_environment.h"
#include "runner/text/input_error.h"
#include "runner/witness/sessions/worker_link.h"
#include "runner/witness/witness.h"

namespace rankwatch {
namespace {

// Holds a rank's place in a gang's world, and hands its identity to the worker.
void BeMpiStub() {
  const std::optional<Launcher> launcher = FindLauncher();
  if (!launcher) throw InputError("wireup: mpi needs Open MPI's mpirun");
  pb::WorkerMessage message;
  message.mutable_world_rank()->set_rank(launcher->rank);
  for (const auto& [name, value] : CurrentEnvironment()) {
    if (BelongsToLauncher(name)) (*message.mutable_world_rank()->mutable_env())[name] = value;
  }
  TellWitnessAndWait(message);
}

// Called as ssh would be: options, a host, and the words of a shell command.
void RelayDaemon(std::span<const std::string> words) {
  const auto host =
      std::ranges::find_if(words, [](const std::string& word) { return !word.starts_with('-'); });
  if (host == words.end()) throw InputError("relay-daemon needs a host");
  pb::WorkerMessage message;
  message.mutable_daemon_wanted()->set_host(*host);
  message.mutable_daemon_wanted()->set_shell_command(
      fmt::format("{}", fmt::join(host + 1, words.end(), " ")));
  TellWitnessAndWait(message);
}

}  // namespace

std::optional<int> InnerCommand(std::span<const std::string> words) {
  const std::string name = words.empty() ? "" : words[0];
  if (name == "witness" && words.size() == 2) {
    Channel agent{Fd(std::stoi(words[1]))};
    RunWitness(agent);
  } else if (name == "mpi-stub") {
    BeMpiStub();
  } else if (name == "probe") {
    BeProbeChild(words.subspan(1));
  } else if (name == "relay-daemon") {
    RelayDaemon(words.subspan(1));
  } else {
    return std::nullopt;
  }
  return 0;
}

}  // namespace rankwatch
