#include "runner/spawn/worker_environment.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <fnmatch.h>
#include <re2/re2.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

namespace rankwatch {
namespace {

bool MatchesAny(const google::protobuf::RepeatedPtrField<std::string>& globs,
                const std::string& name) {
  return std::ranges::any_of(
      globs, [&](const std::string& glob) { return fnmatch(glob.c_str(), name.c_str(), 0) == 0; });
}

}  // namespace

Environment CurrentEnvironment() {
  Environment environment;
  for (char** variable = environ; *variable; ++variable) {
    const std::string text = *variable;
    if (const size_t equals = text.find('='); equals != std::string::npos) {
      environment.emplace(text.substr(0, equals), text.substr(equals + 1));
    }
  }
  return environment;
}

bool BelongsToLauncher(const std::string& name) {
  static const LazyRE2 kLaunchers = {"(OMPI|PMIX|PMI|PRTE|ORTE)_.*|SLURM.*"};
  static const LazyRE2 kUsers = {
      "SLURM_CONF|.*_ALLOW_RUN_AS_ROOT.*|OMPI_(CC|CXX|FC)|PRTE_MCA_rmaps_default_mapping_policy|"
      "OMPI_MCA_((pml|btl|mtl|coll|osc|io|fs|op|smsc|accelerator|opal_cuda|opal_common|opal_warn)(_"
      ".*)?|"
      "mpi_(warn|leave|cuda|show|abort).*|rmaps_base_oversubscribe)|"
      "(OMPI|PRTE|PMIX)_MCA_(.*if_(in|ex)clude|.*_ports|.*_port_(min|range).*|gds)"};
  return RE2::FullMatch(name, *kLaunchers) && !RE2::FullMatch(name, *kUsers);
}

Environment WorkerEnvironment(Environment inherited, bool launched, const pb::WorkerSpec& spec) {
  const pb::Entry& entry = spec.entry();
  // Open MPI 5's mpirun withholds these from its ranks, and a lone MPI_Comm_spawn needs them.
  if (inherited.contains("PRTE_LAUNCHED") && inherited.contains("OMPI_ALLOW_RUN_AS_ROOT_CONFIRM")) {
    inherited.insert({{"PRTE_ALLOW_RUN_AS_ROOT", "1"}, {"PRTE_ALLOW_RUN_AS_ROOT_CONFIRM", "1"}});
  }
  // A gang's own world must not take the surrounding job for its own either.
  const bool apart = launched || spec.wireup() || entry.wireup() == pb::Wireup::mpi;
  // With no launcher around, nobody but the user has set an MCA parameter.
  const auto is_sites = [&](const std::string& name) {
    return !launched && name.find("_MCA_") != std::string::npos;
  };
  std::erase_if(inherited, [&](const auto& variable) {
    const std::string& name = variable.first;
    return MatchesAny(entry.drop_env(), name) ||
           (apart && BelongsToLauncher(name) && !is_sites(name) &&
            !MatchesAny(entry.keep_env(), name));
  });
  if (inherited.contains("PWD") && inherited["PWD"] != entry.directory()) {
    std::error_code error;
    if (!std::filesystem::equivalent(inherited["PWD"], entry.directory(), error))
      inherited["PWD"] = entry.directory();
  }
  for (const auto& [name, value] : entry.env()) inherited[name] = value;
  for (const auto& [name, value] : spec.wireup_env()) inherited[name] = value;
  if (!spec.gpus().empty() || entry.gpus().kind() == pb::GpuNeed::HIDDEN) {
    inherited["CUDA_VISIBLE_DEVICES"] = fmt::format("{}", fmt::join(spec.gpus(), ","));
  }
  // vLLM and SGLang take the items for numbers.
  if (!spec.gpus().empty() && spec.gpu_indices_size() == spec.gpus_size()) {
    inherited["CUDA_VISIBLE_DEVICES"] = fmt::format("{}", fmt::join(spec.gpu_indices(), ","));
    inherited.emplace("CUDA_DEVICE_ORDER", "PCI_BUS_ID");
  }
  return inherited;
}

}  // namespace rankwatch
