// How NCCL is told to log its warnings for the witness.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "runner/witness/model/invocation.h"

namespace rankwatch {

// NCCL ignores case, so this spelling tells rankwatch's NCCL_DEBUG from one that a test sets.
inline constexpr std::string_view kOwnNcclLevel = "Warn";

inline constexpr std::string_view kNcclPipeName = "nccl.log";
// A configuration file, beside the pipe, that names only the recorder's profiler plugin.
inline constexpr std::string_view kNcclProfilerFileName = "nccl-profiler.conf";

// The configuration files that a worker's NCCL reads: the one that NCCL_CONF_FILE names, or else
// .nccl.conf in the user's home; and then /etc/nccl.conf. The home is HOME from NCCL 2.30.3 on, and
// the passwd entry's before, so both count.
struct NcclFiles {
  // `directory` is the worker's.
  NcclFiles(const Invocation& invocation, const std::filesystem::path& directory);

  std::optional<std::string> Setting(const std::string& name) const;

  bool has_users_file = false;
  // NCCL_CONF_FILE names a file that is not there yet, or names it from the current folder.
  bool may_change = false;
  std::string lines;
};

// Makes the worker's NCCL write its warnings to `log`. False, with nothing changed, when the user
// has said how NCCL is to log: in the environment, or in a file that NCCL reads; or has set
// RANKWATCH_NCCL_LOG=off.
//
// The settings go into a configuration file, beside `log`, which yields to whatever a test puts
// into its environment, setdefault included. They are variables where that file would
// displace the user's, and for a `native` program: NCCL reads variables sooner.
bool DivertNcclLog(Invocation& invocation, const std::filesystem::path& log, bool native);

// Whether the user's variables send NCCL's warnings to stdout.
bool NcclWarnsOnStdout(const Invocation& invocation);

}  // namespace rankwatch
