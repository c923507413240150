#include "runner/plan/plan.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "runner/plan/lists/listed_entries.h"
#include "runner/plan/lists/test_list.h"
#include "runner/plan/suite/entry_draft.h"
#include "runner/plan/suite/log_patterns.h"
#include "runner/plan/suite/script_globs.h"
#include "runner/plan/suite/suite_file.h"
#include "runner/plan/suite/waiver_file.h"
#include "runner/text/phrases.h"
#include "runner/text/utf8.h"

namespace rankwatch {
namespace {

namespace fs = std::filesystem;

// All of a plan that does not depend on its entries.
pb::Plan StartPlan(const PlanOptions& options) {
  pb::Plan plan;
  plan.set_jobs(options.jobs.value_or(0));
  AddDefaultLogPatterns(plan);
  for (const fs::path& file : options.log_pattern_files) AddLogPatterns(plan, file);
  return plan;
}

// These come after the waivers of a suite or a test list, and so beat them.
void AddWaiverFiles(pb::Plan& plan, const PlanOptions& options) {
  for (const fs::path& file : options.waiver_files) AddWaivers(plan, file);
}

EntryDraft DraftOfCommand(const std::vector<std::string>& command) {
  EntryDraft draft = DraftIn({});
  draft.entry.mutable_command()->Assign(command.begin(), command.end());
  return draft;
}

}  // namespace

pb::Plan PlanSuite(const fs::path& file, const PlanOptions& options) {
  pb::Plan plan = StartPlan(options);
  std::error_code ignored;
  plan.set_suite_file(fs::absolute(file, ignored));
  AddSuite(plan, file, options);
  AddWaiverFiles(plan, options);
  return plan;
}

pb::Plan PlanCommand(const std::vector<std::string>& command, const PlanOptions& options) {
  pb::Plan plan = StartPlan(options);
  ProgramSearch programs;
  for (EntryDraft& draft : ExpandScripts(DraftOfCommand(command), options))
    *plan.add_entries() = CompleteEntry(std::move(draft), options, programs);
  plan.set_name(plan.entries_size() == 1 ? plan.entries(0).name() : CommandPhrase(command));
  AddWaiverFiles(plan, options);
  return plan;
}

pb::Plan PlanTestLists(const std::vector<fs::path>& files, const std::vector<std::string>& matches,
                       const std::vector<std::string>& command, const PlanOptions& options) {
  pb::Plan plan = StartPlan(options);
  std::vector<std::string> names(files.size());
  std::ranges::transform(files, names.begin(), [](const fs::path& file) { return file.stem(); });
  plan.set_name(ValidText(fmt::to_string(fmt::join(names, ", "))));
  const std::vector<ListLine> lines = ReadTestLists(files, matches);
  ProgramSearch programs;
  AddListedEntries(plan, lines, CompleteEntry(DraftOfCommand(command), options, programs),
                   options.platforms);
  AddWaiverFiles(plan, options);
  return plan;
}

}  // namespace rankwatch
