#include "runner/os/launcher.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <string_view>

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

}  // namespace

std::optional<Launcher> FindLauncher() {
  // First, because mpirun inside an allocation starts its daemons with srun.
  if (const int size = Number("OMPI_COMM_WORLD_SIZE"); size > 0) {
    // Open MPI 4's namespace has only 16 bits that differ; its transport key is random.
    return Launcher{Launcher::Kind::kMpirun, Number("OMPI_COMM_WORLD_RANK"), size,
                    Variable("PMIX_NAMESPACE") + Variable("OMPI_MCA_orte_precondition_transports"),
                    Number("OMPI_COMM_WORLD_LOCAL_SIZE") == size};
  }
  if (const int size = Number("SLURM_STEP_NUM_TASKS"); size > 0) {
    return Launcher{Launcher::Kind::kSrun, Number("SLURM_PROCID"), size,
                    Variable("SLURM_JOB_ID") + "." + Variable("SLURM_STEP_ID") + "." +
                        Variable("SLURM_RESTART_COUNT"),
                    Number("SLURM_STEP_NUM_NODES") == 1};
  }
  return std::nullopt;
}

bool IsOwnLauncher(pid_t pid) {
  constexpr std::array<std::string_view, 9> kLaunchers = {"mpirun", "mpiexec",    "orterun",
                                                          "orted",  "prterun",    "prte",
                                                          "prted",  "slurmstepd", "mpirun.openmpi"};
  for (pid_t ancestor = getppid(); ancestor > 0;) {
    const std::optional<ProcStat> stat = ReadStat(ancestor);
    if (!stat) return false;
    if (ancestor == pid) return std::ranges::find(kLaunchers, stat->name) != kLaunchers.end();
    ancestor = stat->parent;
  }
  return false;
}

}  // namespace rankwatch
