#include "runner/plan/suite/entry_draft.h"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "runner/plan/programs/framework.h"
#include "runner/text/input_error.h"
#include "runner/text/phrases.h"

namespace rankwatch {
namespace {

// A limit that suits quick tests is too short for an interpreter to start.
constexpr double kLeastStartupTimeoutS = 15;

double DefaultStartupTimeout(double timeout_s) {
  return timeout_s > 0 ? std::max(timeout_s, kLeastStartupTimeoutS) : 0;
}

}  // namespace

EntryDraft DraftIn(const std::filesystem::path& folder) {
  std::error_code error;
  const std::filesystem::path absolute =
      std::filesystem::canonical(folder.empty() ? "." : folder, error);
  if (error) throw InputError("the folder to run in cannot be used: " + error.message());
  EntryDraft draft;
  draft.entry.set_directory(absolute.string());
  return draft;
}

void ApplyOptions(const PlanOptions& options, pb::Entry& entry) {
  const bool has_one_test = entry.framework() == pb::Framework::command;
  entry.set_jobs(has_one_test ? 1 : options.jobs.value_or(std::max(entry.jobs(), 1)));
  const int least_retries = options.retry_on.empty() && entry.retry_on().empty() ? 0 : 1;
  entry.set_retries(options.retries.value_or(std::max(entry.retries(), least_retries)));
  if (!options.retry_on.empty())
    entry.mutable_retry_on()->Assign(options.retry_on.begin(), options.retry_on.end());
  for (const std::string& pattern : options.infrastructure) {
    if (std::ranges::count(entry.infrastructure(), pattern) == 0) entry.add_infrastructure(pattern);
  }
  entry.set_isolate(options.isolate || entry.isolate());
  entry.set_clean_leftovers(options.clean_leftovers || entry.clean_leftovers());

  const bool follows = entry.startup_timeout_s() == DefaultStartupTimeout(entry.timeout_s());
  entry.set_timeout_s(options.timeout_s.value_or(entry.timeout_s()));
  if (follows) entry.set_startup_timeout_s(DefaultStartupTimeout(entry.timeout_s()));
  entry.set_startup_timeout_s(options.startup_timeout_s.value_or(entry.startup_timeout_s()));
  entry.set_stall_timeout_s(options.stall_timeout_s.value_or(entry.stall_timeout_s()));
}

pb::Entry CompleteEntry(EntryDraft draft, const PlanOptions& options, ProgramSearch& programs) {
  pb::Entry entry = std::move(draft.entry);
  SetFramework(entry, programs.Find(entry),
               options.framework ? options.framework : draft.framework);
  if (entry.name().empty()) {
    entry.set_name(CommandPhrase(std::vector(entry.command().begin(), entry.command().end())));
  }

  entry.set_ranks(options.ranks.value_or(std::max(entry.ranks(), 1)));
  const auto default_wireup = entry.ranks() > 1 ? pb::Wireup::env : pb::Wireup::none;
  entry.set_wireup(options.wireup.value_or(draft.wireup.value_or(default_wireup)));

  entry.set_startup_timeout_s(DefaultStartupTimeout(entry.timeout_s()));
  ApplyOptions(options, entry);
  if (draft.startup_timeout_s && !options.startup_timeout_s)
    entry.set_startup_timeout_s(*draft.startup_timeout_s);
  return entry;
}

}  // namespace rankwatch
