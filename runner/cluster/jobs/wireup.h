// How the ranks of a gang are told of each other.
#pragma once

#include <optional>
#include <string>

#include "proto/control.pb.h"
#include "runner/cluster/jobs/gang_site.h"

namespace rankwatch {

// `gang_spec` for one rank of `site`: with its rank and GPUs, and with `wireup: env` the
// variables that torchrun would set.
pb::WorkerSpec RankSpec(const pb::WorkerSpec& gang_spec, const GangSite& site, int rank, int port);

// A fresh MPI world is made by the user's own mpirun, started on a stub for each rank. The stubs
// hand their identities to the real workers. Instead of ssh, mpirun runs a relay that has the other
// host's agent start the daemon. Both run under witnesses, which therefore also see the processes
// of MPI_Comm_spawn.
pb::WorkerSpec WorldSpec(const pb::WorkerSpec& gang_spec, const GangSite& site);
pb::WorkerSpec DaemonSpec(const pb::WorkerSpec& gang_spec, const std::string& shell_command);

// The agent of a rank on the host that mpirun names so, with or without its domain.
std::optional<int> AgentOnHost(const std::string& name, const GangSite& site);

}  // namespace rankwatch
