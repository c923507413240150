#include "runner/witness/sessions/worker_setup.h"

#include <fmt/format.h>

#include <stdexcept>
#include <system_error>

#include "runner/witness/model/temporary_folder.h"
#include "runner/witness/sessions/python_packages.h"

namespace rankwatch {

namespace fs = std::filesystem;

fs::path SocketIn(const fs::path& scratch) { return scratch / "socket"; }

void PrepareInvocation(const pb::WorkerSpec& spec, const fs::path& scratch, SessionAdapter& adapter,
                       Invocation& invocation) {
  invocation.command.assign(spec.entry().command().begin(), spec.entry().command().end());
  for (const std::string& assignment : spec.environment()) {
    const size_t equals = assignment.find('=');
    invocation.environment.emplace(assignment.substr(0, equals), assignment.substr(equals + 1));
  }
  invocation.environment[kSocketVariable] = SocketIn(scratch);
  // mpirun leaves its session folder behind when it is killed.
  if (spec.wireup()) invocation.environment["TMPDIR"] = scratch;
  try {
    if (!spec.listing()) OfferPytestPlugin(invocation, scratch);
    adapter.Prepare();
  } catch (const std::system_error& error) {
    throw std::runtime_error(fmt::format("cannot write to the temporary folder {}: {}; {}",
                                         scratch.parent_path().string(), error.code().message(),
                                         kTemporaryFolderRemedy));
  }
}

}  // namespace rankwatch
