#pragma once

#include <filesystem>
#include <optional>

#include "proto/plan.pb.h"
#include "runner/plan/programs/program_search.h"
#include "runner/plan/suite/plan_options.h"

namespace rankwatch {

// An entry as far as the user has described it. The values whose default depends on others stand
// beside it until it is complete.
struct EntryDraft {
  pb::Entry entry;
  std::optional<pb::Wireup::Value> wireup;
  std::optional<pb::Framework::Value> framework;
  std::optional<double> startup_timeout_s;
};

// A draft that says only where to run. An empty `folder` is the current one. Throws InputError.
EntryDraft DraftIn(const std::filesystem::path& folder);

// Applies those of `options` that a complete entry can take too. A limit on start-up that is the
// default for the old time limit follows the new one.
void ApplyOptions(const PlanOptions& options, pb::Entry& entry);

// Applies `options`, and fills in all that is still unset. Throws InputError when the command
// cannot be run, or not with the chosen framework.
pb::Entry CompleteEntry(EntryDraft draft, const PlanOptions& options, ProgramSearch& programs);

}  // namespace rankwatch
