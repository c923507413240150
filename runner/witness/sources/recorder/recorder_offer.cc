#include "runner/witness/sources/recorder/recorder_offer.h"

#include <unistd.h>

#include "runner/os/fd.h"
#include "runner/os/process/program.h"
#include "runner/witness/sources/nccl/nccl_profiler_search.h"
#include "runner/witness/sources/nccl/nccl_settings.h"
#include "worker/recorder/ring.h"

namespace rankwatch {
namespace {

constexpr const char* kRecorderPackage =
#include "embedded/rankwatch_recorder.py.inc"
    ;

}  // namespace

void OfferRecorder(Invocation& invocation, const std::filesystem::path& scratch,
                   const std::filesystem::path& directory) {
  ReplaceFile(scratch / "python" / "rankwatch_recorder.py", kRecorderPackage);
  const std::filesystem::path library = BundledFile("librankwatch_recorder.so");
  if (access(library.c_str(), R_OK) != 0) return;
  std::filesystem::create_symlink(library, scratch / ring::kLibraryName);
  if (HasOwnNcclProfiler(invocation, directory)) return;
  // A line of a file yields to whatever a test sets, but our file must not displace the user's.
  if (const NcclFiles files(invocation, directory); files.has_users_file || files.may_change) {
    invocation.environment[kProfilerVariable] = library;
    return;
  }
  ReplaceFile(scratch / kNcclProfilerFileName,
              std::string(kProfilerVariable) + "=" + library.string() + "\n");
  invocation.environment["NCCL_CONF_FILE"] = scratch / kNcclProfilerFileName;
}

}  // namespace rankwatch
