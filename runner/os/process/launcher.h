// What the environment and the process tree say of the mpirun, srun or mpiexec that started
// rankwatch.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>

namespace rankwatch {

struct Launcher {
  // Open MPI's mpirun; Slurm's srun; the mpiexec of MPICH, MVAPICH and Intel MPI.
  enum class Kind { kMpirun, kSrun, kHydra };
  Kind kind = Kind::kMpirun;
  int rank = 0;
  int size = 1;
  std::string job;  // The same on all ranks, and different for each launch.
  bool one_node = false;
  int local_rank = 0;  // Among the ranks of this node.
};

// Empty when rankwatch is not a rank. The script of a batch job is none.
std::optional<Launcher> FindLauncher();

// The rank that any PMI or PMIx launcher has given this process; 0 if none has.
int PmiRank();

// Whether a launcher passes this process's output on. mpirun, prterun and `srun --unbuffered` give
// it a terminal even when they write to a log themselves; only that of `srun --pty` is the user's.
bool IsOutputRelayed();

// The nearest ancestor that is a launcher or its daemon; 0 if none is visible.
pid_t LauncherDaemon();

// Whether `pid` is a launcher or its daemon, and an ancestor of the caller.
bool IsOwnLauncher(pid_t pid);

}  // namespace rankwatch
