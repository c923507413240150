// What a run folder's journals give when any byte of them is cut off or damaged.
#include <fmt/format.h>
#include <gmock/gmock.h>
#include <google/protobuf/text_format.h>

#include "runner/journal/salvage.h"
#include "runner/os/scratch_folder.h"
#include "runner/run_folder/run_folder.h"
#include "runner/text/input_error.h"

namespace rankwatch {
namespace {

using EventTexts = std::vector<std::string>;

std::string StartOfTwoEntries(int exec_ranks = 0) {
  return fmt::format(
      R"(run_started {{ format_version: 2 exec_ranks: {} plan {{
    entries {{ name: "a" command: "a" ranks: 1 jobs: 1 }} {} }} }})",
      exec_ranks, exec_ranks > 0 ? "" : R"(entries { name: "b" command: "b" ranks: 1 jobs: 1 })");
}

// One rank's part in a command that passes.
EventTexts PassingGang(int gang, const std::string& entry, int rank = 0, int ranks = 1) {
  const std::string worker = fmt::format("gang: {} worker: {} ", gang, rank + 1);
  return {fmt::format(R"(gang: {} gang_started {{ entry: "{}" ranks: {} }})", gang, entry, ranks),
          worker + fmt::format(R"(worker_started {{ rank: {} host: "h" }})", rank),
          worker + fmt::format(R"(test_started {{ tests: "{}" }})", entry),
          worker + fmt::format(R"(test_finished {{ tests: "{}" }})", entry),
          worker + "worker_ended { exit_code: 0 }",
          fmt::format("gang: {} gang_ended {{}}", gang),
          fmt::format(R"(job_finished {{ entry: "{}" }})", entry)};
}

class DamagedRun : public testing::Test {
 protected:
  // Returns where each record ends.
  std::vector<size_t> Write(JournalWriter journal, const std::vector<EventTexts>& parts) {
    std::vector<size_t> ends;
    for (const EventTexts& part : parts) {
      for (const std::string& text : part) {
        pb::Event event;
        EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(text, &event)) << text;
        event.set_time_ns(++time_);
        journal.Append(event);
        journal.Flush();
        ends.push_back(std::filesystem::file_size(journal.Path()));
      }
    }
    return ends;
  }

  std::vector<size_t> Attempt(const std::vector<EventTexts>& parts) {
    Verdict verdict;
    return Write(folder_.StartAttempt(verdict), parts);
  }

  std::vector<size_t> WholeRun() {
    return Attempt({{StartOfTwoEntries()}, PassingGang(1, "a"), PassingGang(2, "b"), {kFinish}});
  }

  void ResumedRun() {
    Attempt({{StartOfTwoEntries()}, PassingGang(1, "a")});
    Attempt({{StartOfTwoEntries()}, PassingGang(2, "b"), {kFinish}});
  }

  void ExecRun() {
    for (const int rank : {0, 1}) {
      Write(JournalWriter(folder_.JournalOfRank(rank)),
            {{StartOfTwoEntries(2)}, PassingGang(1, "a", rank, 2), {kFinish}});
    }
  }

  std::filesystem::path File(const std::string& name) const {
    return folder_.Path() / "journals" / (name + ".journal");
  }

  // "ENTRY/ID" of each test that passed.
  std::vector<std::string> Passed() const {
    std::vector<std::string> passed;
    for (const pb::Report report = folder_.ReadReport(); const auto& test : report.tests()) {
      if (test.outcome() == pb::Outcome::passed) passed.push_back(test.entry() + "/" + test.id());
    }
    return passed;
  }

  // Empty unless the run is incomplete.
  std::string Problems() const {
    const pb::Report report = folder_.ReadReport();
    std::string text;
    for (const pb::Problem& problem : report.problems()) text += problem.summary() + "\n";
    EXPECT_EQ(report.exit_status(), text.empty() ? 0 : 3);
    return text;
  }

  void ExpectEveryCutAndDamageTold(const std::string& name) {
    ASSERT_EQ(Problems(), "");
    const std::string whole = *ReadFile(File(name));
    for (size_t at = 0; at < whole.size(); ++at) {
      ReplaceFile(File(name), whole.substr(0, at));
      ASSERT_THAT(Problems(), testing::HasSubstr("cut off")) << at;
      ReplaceFile(File(name), std::string(whole).replace(at, 1, 1, static_cast<char>(~whole[at])));
      ASSERT_THAT(Problems(), testing::ContainsRegex(name + ".journal is .*damaged")) << at;
    }
    ReplaceFile(File(name), whole);
  }

  static constexpr const char* kFinish = "run_finished {}";
  ScratchFolder scratch_;
  RunFolder folder_ = RunFolder::Create(scratch_.Path());
  std::int64_t time_ = 0;
};

TEST_F(DamagedRun, IsNeverGreen) {
  WholeRun();
  ExpectEveryCutAndDamageTold("run-0001");
}

TEST_F(DamagedRun, IsNeverGreenWhicheverAttemptIsHit) {
  ResumedRun();
  ExpectEveryCutAndDamageTold("run-0001");
  ExpectEveryCutAndDamageTold("run-0002");
}

TEST_F(DamagedRun, IsNeverGreenWhicheverRankIsHit) {
  ExecRun();
  ExpectEveryCutAndDamageTold("rank-0000");
  ExpectEveryCutAndDamageTold("rank-0001");
}

TEST_F(DamagedRun, KeepsEachResultBeforeACut) {
  const std::vector<size_t> ends = WholeRun();
  const std::string whole = *ReadFile(File("run-0001"));
  for (size_t size = 0; size < whole.size(); ++size) {
    ReplaceFile(File("run-0001"), whole.substr(0, size));
    ASSERT_EQ(Passed().size(), (size >= ends[4]) + (size >= ends[11])) << size;
  }
}

TEST_F(DamagedRun, LosesAResultOnlyWithItsOwnRecord) {
  const std::vector<size_t> ends = WholeRun();
  const std::string whole = *ReadFile(File("run-0001"));
  for (size_t at = 0; at < whole.size(); ++at) {
    ReplaceFile(File("run-0001"),
                std::string(whole).replace(at, 1, 1, static_cast<char>(~whole[at])));
    std::vector<std::string> intact;
    if (at < ends[3] || at >= ends[4]) intact.emplace_back("a/a");
    if (at < ends[10] || at >= ends[11]) intact.emplace_back("b/b");
    ASSERT_EQ(Passed(), intact) << at;
  }
}

TEST_F(DamagedRun, HasNoWholePlanWithoutItsFirstRecord) {
  WholeRun();
  ReplaceFile(File("run-0001"), ReadFile(File("run-0001"))->substr(1));
  Verdict verdict;
  EXPECT_TRUE(folder_.Replay(verdict).has_holes);
  EXPECT_FALSE(HasWholePlan(verdict.Run()));
}

TEST_F(DamagedRun, NamesAMissingAttempt) {
  ResumedRun();
  std::filesystem::rename(File("run-0001"), scratch_.Path() / "aside");
  EXPECT_THAT(Problems(), testing::HasSubstr("run-0001.journal is missing"));
  EXPECT_THAT(Passed(), testing::ElementsAre("b/b"));
  std::filesystem::rename(scratch_.Path() / "aside", File("run-0001"));
  std::filesystem::remove(File("run-0002"));
  EXPECT_THAT(Problems(), testing::HasSubstr("run-0002.journal is missing"));
}

TEST_F(DamagedRun, NamesAMissingRank) {
  ExecRun();
  std::filesystem::remove(File("rank-0000"));
  EXPECT_THAT(Problems(), testing::HasSubstr("the journal of rank 0 is missing"));
}

TEST_F(DamagedRun, IsMadeWholeByAResumeOnlyIfItsEndWasCut) {
  Attempt({{StartOfTwoEntries()}, PassingGang(1, "a")});
  const std::string first = *ReadFile(File("run-0001"));
  ReplaceFile(File("run-0001"), first + "RWJ\n\x40" + std::string(100, '\0'));
  Attempt({{StartOfTwoEntries()}, PassingGang(2, "b"), {kFinish}});
  EXPECT_EQ(Problems(), "");
  ReplaceFile(File("run-0001"), "lost" + first);
  EXPECT_THAT(Problems(), testing::HasSubstr("run-0001.journal is damaged"));
}

TEST_F(DamagedRun, IsToldFromOtherFilesOfThatName) {
  for (const std::string& left : {std::string(), std::string("RW"), std::string(4096, '\0')}) {
    ReplaceFile(File("run-0001"), left);
    EXPECT_NO_THROW(RunFolder::Open(folder_.Path()));
  }
  ReplaceFile(File("run-0001"), "Dear diary");
  EXPECT_THROW(RunFolder::Open(folder_.Path()), InputError);
}

}  // namespace
}  // namespace rankwatch
