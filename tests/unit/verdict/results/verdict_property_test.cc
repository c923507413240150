// What holds of the verdict on any run. A failure prints its seed.
#include <gmock/gmock.h>
#include <google/protobuf/util/message_differencer.h>

#include <filesystem>
#include <set>

#include "runner/journal/journal.h"
#include "runner/journal/salvage.h"
#include "runner/journal/stack_store.h"
#include "runner/verdict/timeline/timeline.h"
#include "tests/unit/verdict/random_run.h"

namespace rankwatch {
namespace {

constexpr unsigned kRunSeeds = 200;

Events OneAfterAnother(const std::vector<Events>& journals) {
  Events events;
  for (const Events& journal : journals)
    events.insert(events.end(), journal.begin(), journal.end());
  return events;
}

// As a coordinator stores them: the first rank to tell of a stack holds it for the others.
Events Compacted(Events events) {
  if (events[0].run_started().exec_ranks() > 0) return events;
  StackStore stacks;
  for (pb::Event& event : events) stacks.Compact(event);
  return events;
}

// A live run is also reported on while it goes: here before the event at `interim`.
std::pair<pb::Report, pb::Timeline> Concluded(const Events& events, size_t interim = SIZE_MAX) {
  Verdict verdict;
  for (size_t position = 0; position < events.size(); ++position) {
    if (position == interim) verdict.Report();
    verdict.Add(events[position]);
  }
  const pb::Report report = verdict.Report();
  return {report, TimelineOf(verdict, report)};
}

std::string Differences(const std::pair<pb::Report, pb::Timeline>& one,
                        const std::pair<pb::Report, pb::Timeline>& other) {
  std::string differences;
  google::protobuf::util::MessageDifferencer differencer;
  differencer.ReportDifferencesToString(&differences);
  if (differencer.Compare(one.first, other.first)) differencer.Compare(one.second, other.second);
  return differences;
}

// A waiver by signature gets that of the run's first finding.
std::vector<Events> RandomRunWithWaivers(Dice& dice) {
  std::vector<Events> journals = RandomRun(dice);
  const pb::Plan& plan = journals[0][0].run_started().plan();
  if (plan.waivers().empty() || plan.waivers(0).kind() != pb::Waiver::signature) return journals;
  const pb::Report report = Concluded(OneAfterAnother(journals)).first;
  if (report.findings().empty()) return journals;
  for (Events& journal : journals) {
    journal[0].mutable_run_started()->mutable_plan()->mutable_waivers(0)->set_tolerated_signature(
        report.findings(0).signature());
  }
  return journals;
}

TEST(VerdictProperty, TheOrderOfArrivalChangesNothing) {
  std::set<std::string> met;
  for (unsigned seed = 0; seed < kRunSeeds; ++seed) {
    Dice dice(seed);
    const std::vector<Events> journals = RandomRunWithWaivers(dice);
    const auto expected = Concluded(Compacted(OneAfterAnother(journals)));
    for (int shuffle = 0; shuffle < 2; ++shuffle) {
      const Events events = Compacted(Reshuffled(journals, dice));
      const size_t interim = shuffle == 0 ? SIZE_MAX : dice.Below(events.size());
      EXPECT_EQ(Differences(expected, Concluded(events, interim)), "") << "seed " << seed;
    }
    for (const pb::Finding& finding : expected.first.findings())
      met.insert(pb::Cause::Value_Name(finding.cause()));
    for (const pb::TestResult& test : expected.first.tests())
      met.insert(pb::Outcome::Value_Name(test.outcome()));
  }
  EXPECT_THAT(met, testing::IsSupersetOf({"segfault", "abort", "host_oom", "killed", "early_exit",
                                          "hang", "rank_failed", "launcher_kill", "lost_agent",
                                          "leaked_process", "collective_mismatch", "gpu_fault",
                                          "gpu_oom", "nccl_error", "flaky", "waived", "not_run"}));
}

TEST(VerdictProperty, NorDoesItInAStoredRun) {
  namespace fs = std::filesystem;
  std::map<fs::path, std::set<fs::path>> runs;
  for (const fs::path& file : fs::recursive_directory_iterator(
           fs::read_symlink("/proc/self/exe").parent_path() / "stored_runs")) {
    if (file.extension() == ".journal") runs[file.parent_path()].insert(file);
  }
  ASSERT_GE(runs.size(), 2U);
  for (const auto& [run, files] : runs) {
    std::vector<Events> journals;
    for (const fs::path& file : files) {
      Events& journal = journals.emplace_back();
      ReadJournal(*ReadFile(file), [&](const pb::Event& event) { journal.push_back(event); });
    }
    const auto expected = Concluded(OneAfterAnother(journals));
    for (unsigned seed = 0; seed < 10; ++seed) {
      Dice dice(seed);
      EXPECT_EQ(Differences(expected, Concluded(Reshuffled(journals, dice))), "")
          << run << ", seed " << seed;
    }
  }
}

// An empty event stands for each that is lost. The others keep what they share with those.
void LoseRecords(std::vector<Events>& journals, Dice& dice) {
  for (int stretches = dice.Between(1, 3); stretches > 0; --stretches) {
    Events& journal = journals[dice.Below(journals.size())];
    size_t position = dice.OneIn(10) ? 0 : dice.Below(journal.size());
    for (int length = dice.Pick({1, 1, 4, 20}); length > 0 && position < journal.size(); --length)
      journal[position++].Clear();
  }
}

pb::Report SalvagedReport(const std::vector<Events>& journals, bool is_exec) {
  Verdict verdict;
  for (const pb::Event& event : Salvage(journals, is_exec))
    IsGap(event) ? verdict.NoteGap() : verdict.Add(event);
  verdict.NoteDamage("records are lost");
  return verdict.Report();
}

// Also those that a report leaves out because they come again on a retry.
std::set<std::string> CausesIn(const Events& events) {
  Verdict verdict;
  for (const pb::Event& event : events) verdict.Add(event);
  std::set<std::string> causes;
  const pb::Report report = verdict.Report();
  for (const pb::Finding& finding : report.findings()) causes.insert(finding.summary());
  for (const auto& [id, gang] : verdict.Gangs()) {
    for (const Judgement& judgement : verdict.ResultsOfGang(id).judgements)
      causes.insert(judgement.finding.summary());
  }
  return causes;
}

bool IsDoubted(const pb::Finding& finding) {
  return !finding.evidence().empty() && finding.evidence(0).starts_with("records of this");
}

TEST(VerdictProperty, LostRecordsLeaveNothingGreenAndNoOtherCauseUndoubted) {
  int doubted = 0;
  int certain = 0;
  for (unsigned seed = 0; seed < kRunSeeds; ++seed) {
    SCOPED_TRACE(testing::Message() << "seed " << seed);
    Dice dice(seed);
    std::vector<Events> journals = RandomRun(dice);
    const bool is_exec = journals[0][0].run_started().exec_ranks() > 0;
    for (Events& journal : journals) journal = Compacted(Reshuffled({journal}, dice));
    const std::set<std::string> causes = CausesIn(OneAfterAnother(journals));
    LoseRecords(journals, dice);
    const pb::Report report = SalvagedReport(journals, is_exec);
    EXPECT_FALSE(report.complete());
    EXPECT_EQ(report.exit_status(), 3);
    for (const pb::Finding& finding : report.findings()) {
      ++(IsDoubted(finding) ? doubted : certain);
      if (!IsDoubted(finding)) {
        EXPECT_THAT(causes, testing::Contains(finding.summary()));
      }
    }
  }
  EXPECT_GT(doubted, 0);
  EXPECT_GT(certain, 0);
}

}  // namespace
}  // namespace rankwatch
