#pragma once

#include <optional>

#include "proto/plan.pb.h"
#include "runner/plan/programs/program_file.h"

namespace rankwatch {

// Sets the entry's `framework`, `pytest_word`, `runs_module`, `wrapped` and `listens` from its
// command and from `program`, the file that the command executes, which is read but never run.
// `chosen` is the user's word, if any. A command that only asks for help, a version or a listing is
// a plain command regardless. Throws InputError when the chosen framework cannot be followed.
void SetFramework(pb::Entry& entry, ProgramFile& program,
                  std::optional<pb::Framework::Value> chosen);

}  // namespace rankwatch
