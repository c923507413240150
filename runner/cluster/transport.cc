#include "runner/cluster/transport.h"

#include <dlfcn.h>
#include <fmt/format.h>

#include <cstdlib>

#include "runner/cluster/mpi/module.h"
#include "runner/os/program.h"
#include "runner/text/input_error.h"

namespace rankwatch {

std::unique_ptr<Transport> JoinLauncher(const Launcher& launcher) {
  if (launcher.kind == Launcher::Kind::kSrun && !std::getenv("PMIX_RANK")) {
    throw InputError(fmt::format(
        "srun started {} tasks that cannot reach each other: use srun --mpi=pmix, or one task",
        launcher.size));
  }
  // On one node the agents open no port. Their workers get the environment as it was.
  if (launcher.one_node) {
    setenv("OMPI_MCA_pml", "ob1", 1);
    setenv("OMPI_MCA_btl", "self,vader", 1);
  }
  // Open MPI's own plugins expect its symbols to be global.
  void* module = dlopen(BundledFile("librankwatch_mpi.so").c_str(), RTLD_NOW | RTLD_GLOBAL);
  if (!module) {
    throw InputError(
        fmt::format("running under a launcher needs Open MPI 4.1 or later: {}", dlerror()));
  }
  const auto join =
      reinterpret_cast<decltype(&RankwatchJoinWorld)>(dlsym(module, "RankwatchJoinWorld"));
  int size = 0;
  std::unique_ptr<Transport> transport(join(&size));
  if (size != launcher.size) {
    throw InputError(fmt::format(
        "the launcher started {} ranks, but MPI sees a world of {}: use srun --mpi=pmix, or the "
        "mpirun of the Open MPI that rankwatch loads",
        launcher.size, size));
  }

  return transport;
}

}  // namespace rankwatch
