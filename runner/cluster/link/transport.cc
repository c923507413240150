#include "runner/cluster/link/transport.h"

#include <dlfcn.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cstdlib>

#include "runner/cluster/link/mpi_module.h"
#include "runner/os/host_name.h"
#include "runner/os/proc.h"
#include "runner/os/process/program.h"
#include "runner/os/signals.h"
#include "runner/spawn/exit_status.h"
#include "runner/text/input_error.h"

namespace rankwatch {
namespace {

constexpr const char* kUsableLaunchers =
    "use Open MPI's mpirun, srun --mpi=pmix, or no launcher on one machine; `rankwatch exec` works "
    "under any launcher";

// Only one rank `tells`. A launcher may kill them all once any has failed, so the others give it
// time: much under mpirun, which is sure to end the wait.
[[noreturn]] void RefuseLaunch(bool tells, const std::string& why) {
  if (tells) throw InputError(why);
  SetBlockedSignals({});
  const std::optional<Launcher> launcher = FindLauncher();
  const bool is_cut_short = launcher && launcher->kind == Launcher::Kind::kMpirun;
  sleep(is_cut_short ? 10 : 1);
  _exit(kExitBadInput);
}

// Where Open MPI's daemon on this node has its own libraries from; empty if that cannot be seen.
std::filesystem::path FolderOfLaunchersMpi() {
  for (const MapsLine& line : ReadMaps(LauncherDaemon())) {
    const std::filesystem::path file = line.path;
    const std::string name = file.filename();
    if (name.starts_with("libopen-rte.so") || name.starts_with("libprrte.so"))
      return file.parent_path();
  }
  return {};
}

MpiWorld JoinThroughModule() {
  const std::filesystem::path file = BundledFile("librankwatch_mpi.so");
  if (access(file.c_str(), F_OK) != 0) {
    return {.mistake = fmt::format(
                "this rankwatch was built without Open MPI ({} is missing): install the wheel, "
                "build it again with Open MPI's headers, or run it with no launcher",
                file.string())};
  }
  // Global, and ahead of Open MPI, since it takes the place of one of its functions.
  void* module = dlopen(file.c_str(), RTLD_NOW | RTLD_GLOBAL);
  if (!module) return {.mistake = fmt::format("{}: install rankwatch again", dlerror())};
  MpiWorld world;
  reinterpret_cast<decltype(&RankwatchJoinWorld)>(dlsym(module, "RankwatchJoinWorld"))(
      FolderOfLaunchersMpi(), world);
  return world;
}

}  // namespace

std::unique_ptr<Transport> JoinLauncher(const Launcher& launcher) {
  const bool first = launcher.rank == 0;
  if (launcher.kind == Launcher::Kind::kHydra) {
    RefuseLaunch(first,
                 fmt::format("the mpiexec of MPICH or Intel MPI started {} ranks, which cannot "
                             "reach each other: {}",
                             launcher.size, kUsableLaunchers));
  }
  if (launcher.kind == Launcher::Kind::kSrun && !std::getenv("PMIX_RANK")) {
    RefuseLaunch(
        first,
        fmt::format(
            "srun started {} tasks that cannot reach each other: use srun --mpi=pmix, or one task",
            launcher.size));
  }
  // On one node the agents open no port. Their workers get the environment as it was.
  if (launcher.one_node) {
    setenv("OMPI_MCA_pml", "ob1", 1);
    setenv("OMPI_MCA_btl", "self,vader", 1);
  }
  // Open MPI goes on watching a socket that it has closed after a failed write. epoll refuses that.
  // With poll, the default of version 4, the next send to that peer makes it spin for ever.
  setenv("OMPI_MCA_opal_event_include", "epoll,poll", 1);
  MpiWorld world = JoinThroughModule();
  // Nodes differ in what they have installed, so each speaks for itself.
  if (!world.mistake.empty()) {
    RefuseLaunch(launcher.local_rank == 0, fmt::format("on {}, {}", HostName(), world.mistake));
  }
  if (world.size != launcher.size) {
    RefuseLaunch(
        first, fmt::format("the launcher started {} ranks, but {} sees a world of {}: {}",
                           launcher.size, world.library, world.size,
                           launcher.kind == Launcher::Kind::kSrun
                               ? "put an Open MPI that was built with PMIx on LD_LIBRARY_PATH, or "
                                 "use its mpirun in place of srun --mpi=pmix"
                               : "put the lib folder of this mpirun's Open MPI first on "
                                 "LD_LIBRARY_PATH, or use that library's own mpirun"));
  }
  return std::move(world.transport);
}

void RefuseUnknownLauncher() {
  const int rank = PmiRank();
  if (rank == 0 || FindLauncher()) return;
  // No rank can count on another to speak: the variable may be left over from an earlier launch.
  throw InputError(
      fmt::format("this is rank {} of an unknown launcher, and cannot reach the others: "
                  "{}. If there is no launcher, unset PMIX_RANK, PMI_RANK and PMI_ID",
                  rank, kUsableLaunchers));
}

}  // namespace rankwatch
