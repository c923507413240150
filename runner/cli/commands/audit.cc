#include "runner/cli/commands/audit.h"

#include "runner/cli/commands/incomplete_run.h"
#include "runner/framework/framework.h"
#include "runner/run_folder/merged_folder.h"
#include "runner/text/utf8.h"
#include "runner/waiver/waiver_audit.h"
#include "runner/waiver/waiver_index.h"

namespace rankwatch {

namespace {

void AddGangToAudit(const GangRecord& gang, AuditedRun& run) {
  const std::string& entry = gang.start.entry();
  if (gang.collected) run.roots[entry] = gang.session.root();
  for (const std::string_view id : gang.names.Table().All()) {
    const TestRecord* test = gang.Test(id);
    if (id.ends_with(".py") && test && test->started == 0) run.unseen_paths[entry].emplace(id);
  }
  for (const pb::Event& event : gang.evidence) {
    const auto& chain =
        event.has_test_failed() ? event.test_failed().tests() : event.test_finished().tests();
    if (chain.size() > 1) run.unseen_paths[entry].insert(NamesOfTest(*chain.rbegin()).back());
  }
}

AuditedRun ReadAuditedRun(const RunFolder& part) {
  const std::filesystem::path& folder = part.Path();
  Verdict verdict;
  part.Replay(verdict);
  AuditedRun run{
      .name = ValidText(folder.string()), .plan = verdict.Run().plan(), .report = verdict.Report()};
  WarnIfIncomplete(folder, run.report);
  for (const pb::Entry& entry : run.plan.entries()) {
    if (!FrameworkOf(entry).has_tests) run.roots[entry.name()] = "";
  }
  for (const auto& [id, gang] : verdict.Gangs()) AddGangToAudit(gang, run);
  for (const pb::TestResult& test : run.report.tests()) {
    if (test.phase() == pb::Phase::collection) run.unseen_paths[test.entry()].insert(test.id());
    if (const std::string line = ShortSpelling(test.id()); line != test.id())
      run.unseen_paths[test.entry()].insert(line.substr(0, line.find(' ')));
  }
  return run;
}

}  // namespace

pb::WaiverAudit AuditRuns(std::span<const std::filesystem::path> runs) {
  std::vector<AuditedRun> audited;
  for (const std::filesystem::path& run : runs)
    std::ranges::transform(PartsOf(RunFolder::Open(run)), std::back_inserter(audited),
                           ReadAuditedRun);
  return AuditWaivers(audited);
}

}  // namespace rankwatch
