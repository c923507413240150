// What the environment and the process tree say of the mpirun or srun that started rankwatch.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>

namespace rankwatch {

struct Launcher {
  enum class Kind { kMpirun, kSrun };
  Kind kind = Kind::kMpirun;
  int rank = 0;
  int size = 1;
  std::string job;  // The same on all ranks, and different for each launch.
  bool one_node = false;
};

// Empty when rankwatch is not a rank. The script of a batch job is none.
std::optional<Launcher> FindLauncher();

// Whether `pid` is mpirun, one of its daemons or Slurm's step daemon, and an ancestor of the
// caller.
bool IsOwnLauncher(pid_t pid);

}  // namespace rankwatch
