#include "runner/os/process/launcher.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <string_view>
#include <vector>

#include "runner/os/fd.h"
#include "runner/os/proc.h"

namespace rankwatch {
namespace {

std::string Variable(const char* name) {
  const char* value = std::getenv(name);
  return value ? value : "";
}

int Number(const char* name) {
  return static_cast<int>(KeyedNumber(Variable(name), "").value_or(0));
}

// The ancestors that are launchers or their daemons, the nearest first.
std::vector<pid_t> LaunchersAbove() {
  constexpr std::array<std::string_view, 10> kLaunchers = {
      "mpirun", "mpiexec", "orterun",    "orted",          "prterun",
      "prte",   "prted",   "slurmstepd", "mpirun.openmpi", "hydra_pmi_proxy"};
  std::vector<pid_t> found;
  for (pid_t ancestor = getppid(); ancestor > 0;) {
    const std::optional<ProcStat> stat = ReadStat(ancestor);
    if (!stat) break;
    if (std::ranges::count(kLaunchers, stat->name) > 0) found.push_back(ancestor);
    ancestor = stat->parent;
  }
  return found;
}

// Intel's mpiexec names its launch. MPICH's is known only by the port that its daemons call.
std::string HydraJob() {
  const std::vector<std::string> words = ReadWords(LauncherDaemon(), "cmdline");
  const auto option = std::ranges::find(words, "--control-port");
  return words.end() - option > 1 ? option[1] : Variable("I_MPI_HYDRA_UUID");
}

// Below `srun -n 8 --pty bash` only the first task has a shell, and the others have ended.
bool IsTypedIntoTasksShell() {
  return std::getenv("SLURM_PTY_PORT") && Number("SLURM_PROCID") == 0 &&
         LauncherDaemon() != getppid() && Fd::Open("/dev/tty", O_RDONLY | O_NONBLOCK);
}

}  // namespace

std::optional<Launcher> FindLauncher() {
  // srun comes last, because inside an allocation the others start their daemons with it.
  if (const int size = Number("OMPI_COMM_WORLD_SIZE"); size > 0) {
    // Open MPI 4's namespace has only 16 bits that differ; its transport key is random.
    return Launcher{
        .kind = Launcher::Kind::kMpirun,
        .rank = Number("OMPI_COMM_WORLD_RANK"),
        .size = size,
        .job = Variable("PMIX_NAMESPACE") + Variable("OMPI_MCA_orte_precondition_transports"),
        .one_node = Number("OMPI_COMM_WORLD_LOCAL_SIZE") == size,
        .local_rank = Number("OMPI_COMM_WORLD_LOCAL_RANK")};
  }
  if (const int size = Number("PMI_SIZE"); size > 0 && Number("MPI_LOCALNRANKS") > 0) {
    return Launcher{.kind = Launcher::Kind::kHydra,
                    .rank = Number("PMI_RANK"),
                    .size = size,
                    .job = HydraJob(),
                    .one_node = Number("MPI_LOCALNRANKS") == size,
                    .local_rank = Number("MPI_LOCALRANKID")};
  }
  if (const int tasks = Number("SLURM_STEP_NUM_TASKS"); tasks > 0) {
    const int size = IsTypedIntoTasksShell() ? 1 : tasks;
    return Launcher{.kind = Launcher::Kind::kSrun,
                    .rank = Number("SLURM_PROCID"),
                    .size = size,
                    .job = Variable("SLURM_JOB_ID") + "." + Variable("SLURM_STEP_ID") + "." +
                           Variable("SLURM_RESTART_COUNT"),
                    .one_node = Number("SLURM_STEP_NUM_NODES") == 1,
                    .local_rank = Number("SLURM_LOCALID")};
  }
  return std::nullopt;
}

int PmiRank() { return std::max({Number("PMIX_RANK"), Number("PMI_RANK"), Number("PMI_ID")}); }

bool IsOutputRelayed() {
  if (std::getenv("PRTE_LAUNCHED")) return true;
  const std::optional<Launcher> launcher = FindLauncher();
  return launcher && (launcher->kind != Launcher::Kind::kSrun || !std::getenv("SLURM_PTY_PORT"));
}

pid_t LauncherDaemon() {
  const std::vector<pid_t> launchers = LaunchersAbove();
  return launchers.empty() ? 0 : launchers.front();
}

bool IsOwnLauncher(pid_t pid) { return std::ranges::count(LaunchersAbove(), pid) > 0; }

}  // namespace rankwatch
