#pragma once

#include <optional>

#include "proto/plan.pb.h"
#include "runner/plan/plan_options.h"

namespace rankwatch {

// An entry as far as the user has described it. The values whose default depends on others stand
// beside it until it is complete.
struct EntryDraft {
  pb::Entry entry;
  std::optional<pb::Wireup::Value> wireup;
  std::optional<pb::Framework::Value> framework;
  std::optional<double> startup_timeout_s;
};

// Applies `options`, and fills in all that is still unset. Throws InputError when the command
// cannot be run, or not with the chosen framework.
pb::Entry CompleteEntry(EntryDraft draft, const PlanOptions& options);

}  // namespace rankwatch
