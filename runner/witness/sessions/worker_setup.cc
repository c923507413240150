#include "runner/witness/sessions/worker_setup.h"

#include <fmt/format.h>

#include <array>
#include <stdexcept>
#include <system_error>

#include "runner/framework/pytest.h"
#include "runner/os/fd.h"
#include "runner/witness/model/temporary_folder.h"

namespace rankwatch {
namespace {

namespace fs = std::filesystem;

constexpr auto kPluginFiles = std::to_array<std::pair<const char*, const char*>>({
#include "embedded/rankwatch_pytest.inc"
});

// An entry point reaches inner pytests and xdist workers too, and unlike PYTEST_PLUGINS it does no
// harm to one that resets PYTHONPATH.
void OfferPytestPlugin(Invocation& invocation, const fs::path& scratch) {
  const fs::path folder = scratch / "python";
  const fs::path metadata = folder / fmt::format("{}-1.dist-info", kPlugin);
  fs::create_directories(metadata);
  fs::create_directory(folder / kPlugin);
  for (const auto& [name, text] : kPluginFiles) ReplaceFile(folder / kPlugin / name, text);
  ReplaceFile(metadata / "METADATA",
              fmt::format("Metadata-Version: 2.1\nName: {}\nVersion: 1\n", kPlugin));
  ReplaceFile(metadata / "entry_points.txt", fmt::format("[pytest11]\n{0} = {0}\n", kPlugin));
  std::string& path = invocation.environment["PYTHONPATH"];
  path += (path.empty() ? "" : ":") + folder.string();
}

}  // namespace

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
    OfferPytestPlugin(invocation, scratch);
    adapter.Prepare();
  } catch (const std::system_error& error) {
    throw std::runtime_error(fmt::format("cannot write to the temporary folder {}: {}; {}",
                                         scratch.parent_path().string(), error.code().message(),
                                         kTemporaryFolderRemedy));
  }
}

}  // namespace rankwatch
