#include "runner/spawn/worker_environment.h"

#include <gtest/gtest.h>

namespace rankwatch {
namespace {

bool IsKeptForAWorld(const std::string& name, bool launched) {
  pb::WorkerSpec spec;
  spec.mutable_entry()->set_wireup(pb::Wireup::mpi);
  return WorkerEnvironment({{name, "1"}}, launched, spec).contains(name);
}

TEST(WorkerEnvironment, KeepsTheSitesSettingsAndDropsTheLaunchers) {
  for (const char* name : {"OMPI_MCA_oob_tcp_if_include", "PRTE_MCA_if_exclude", "PMIX_MCA_gds",
                           "OMPI_MCA_oob_tcp_dynamic_ipv4_ports"})
    EXPECT_TRUE(IsKeptForAWorld(name, true)) << name;
  EXPECT_FALSE(IsKeptForAWorld("OMPI_MCA_orte_hnp_uri", true));
  EXPECT_TRUE(IsKeptForAWorld("OMPI_MCA_hwloc_base_binding_policy", false));
  EXPECT_FALSE(IsKeptForAWorld("SLURM_JOB_ID", false));
}

}  // namespace
}  // namespace rankwatch
