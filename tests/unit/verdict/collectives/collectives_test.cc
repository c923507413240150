#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "runner/verdict/findings/findings.h"
#include "tests/unit/verdict/events.h"

namespace rankwatch {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::Not;

// A gang in test t, which starts at second 10. Each letter of a history is one collective.
class Collectives : public testing::Test {
 protected:
  struct Told {
    int second = 31;
    int communicator = 1;
    int generation = 1;
    size_t kept = 100;
    bool finished = false;  // The last one.
    std::string test = "t";
    std::string source = "recorder";
  };

  void Start(int ranks) {
    gang_.start.set_ranks(ranks);
    for (int rank = 0; rank < ranks; ++rank) {
      Add(rank, 1, fmt::format("worker_started {{rank: {} pid: 7}}", rank));
      Add(rank, 10, "test_started {tests: 't'}");
    }
  }

  void Add(int rank, std::int64_t second, const std::string& text) {
    pb::Event event = EventOf(text);
    event.set_worker(rank + 1);
    event.set_time_ns(second * 1'000'000'000);
    gang_.Add(event);
  }

  // The collectives are issued at second 20.
  void Record(int rank, const std::string& history, const Told& told) {
    std::string steps;
    for (size_t i = history.size() - std::min(history.size(), told.kept); i < history.size(); ++i) {
      steps += fmt::format(
          "steps {{digest: {} collective {{function: '{}' position: {} root: -1 finished: {} "
          "time_ns: 20000000000}}}}",
          std::hash<std::string>()(history.substr(0, i + 1)), history[i], i + 1,
          told.source != "nccl" && (told.finished || i + 1 < history.size()));
    }
    Add(rank, told.second,
        fmt::format("recording {{pid: 7 whereabouts {{tests: '{}'}} memberships {{handle: {} "
                    "communicator: {} generation: {} rank: {} ranks: {} source: '{}' {}}}}}",
                    told.test, (10 * told.communicator) + told.generation, told.communicator,
                    told.generation, rank, gang_.start.ranks(), told.source, steps));
  }

  void RecordAll(const std::vector<std::string>& histories, const Told& told) {
    if (gang_.workers.empty()) Start(static_cast<int>(histories.size()));
    for (int rank = 0; const std::string& history : histories) Record(rank++, history, told);
  }

  // At second 30, with stacks that are all alike.
  pb::Finding Hang() {
    Add(0, 30, "time_limit_passed {pid: 7 limit_s: 20 whereabouts {tests: 't'}}");
    for (int rank = 0; rank < gang_.start.ranks(); ++rank)
      Add(rank, 31, "look {processes {pid: 7 whereabouts {tests: 't'} threads {tid: 7}}}");
    return Only();
  }

  std::vector<Judgement> Judged() const { return JudgeGang({}, {}, gang_); }

  pb::Finding Only() const {
    const std::vector<Judgement> judgements = Judged();
    EXPECT_EQ(judgements.size(), 1U);
    return judgements.empty() ? pb::Finding() : judgements[0].finding;
  }

  GangRecord gang_;
};

TEST_F(Collectives, TwoRanksHaveNoMajority) {
  RecordAll({"AAB", "AAC"}, {});
  const pb::Finding finding = Hang();
  EXPECT_EQ(finding.summary(), "rank 0 issued B #3 where rank 1 issued C");
  EXPECT_THAT(finding.evidence(), Contains(HasSubstr("no majority")));
}

TEST_F(Collectives, RanksThatAreBehindAreNotAmongTheOthers) {
  RecordAll({"AB", "AC", "ABB", "A"}, {});
  EXPECT_EQ(Hang().summary(), "rank 1 issued C #2 where ranks 0,2 issued B");
}

TEST_F(Collectives, OverwrittenHistoryNamesNoCollective) {
  RecordAll({"ABABAB", "ABABAB", "AABABA"}, {.kept = 2});
  EXPECT_EQ(Hang().summary(),
            "rank 2 issued other collectives than the others, somewhere from #1 to #5");
}

TEST_F(Collectives, AnIdThatIsUsedAgainIsAnotherCommunicator) {
  Start(2);
  Record(0, "AA", {.second = 5, .finished = true, .test = "s"});
  Record(0, "B", {.generation = 2});
  Record(1, "B", {});
  EXPECT_EQ(Hang().cause(), pb::Cause::hang);
}

TEST_F(Collectives, AMismatchThatAllCameOutOfDoesNotExplainAHang) {
  RecordAll({"A", "A", "B"}, {.finished = true});
  Add(0, 30, "time_limit_passed {pid: 7 limit_s: 20 whereabouts {tests: 't'}}");
  const std::vector<Judgement> judgements = Judged();
  ASSERT_EQ(judgements.size(), 2U);
  EXPECT_EQ(judgements[0].finding.severity(), pb::Severity::warning);
  EXPECT_EQ(judgements[1].finding.cause(), pb::Cause::hang);
}

TEST_F(Collectives, TheTeardownOfAFailedRankIsNoMismatch) {
  RecordAll({"AA", "AA", "AB"}, {});
  Add(2, 20, "test_failed {tests: 't' message: 'assert 0'}");
  Add(0, 30, "peers_stuck {}");
  const pb::Finding finding = Only();
  EXPECT_EQ(finding.cause(), pb::Cause::rank_failed);
  EXPECT_EQ(finding.rank(), 2);
}

TEST_F(Collectives, ACrashOfItsOwnIsNotPutDownToAMismatch) {
  RecordAll({"A", "A", "B"}, {});
  Add(0, 30,
      "ending {traced: true signal {name: 'SIGFPE' origin: FAULT} process {pid: 7 whereabouts "
      "{tests: 't' role: TEST_PROCESS}}}");
  const std::vector<Judgement> judgements = Judged();
  ASSERT_EQ(judgements.size(), 2U);
  EXPECT_EQ(judgements[1].finding.cause(), pb::Cause::arithmetic_error);
}

TEST_F(Collectives, BlameFollowsWaitsAcrossCommunicators) {
  Start(3);
  Record(0, "A", {});
  Record(1, "", {.second = 29});
  Record(1, "B", {.communicator = 2});
  Record(2, "", {.communicator = 2});
  const pb::Finding finding = Hang();
  EXPECT_EQ(finding.rank(), 2);
  EXPECT_THAT(finding.evidence(), Contains(HasSubstr("rank 2 never arrived at B #1")));
  EXPECT_THAT(finding.evidence(), Contains(HasSubstr("rank 1 never arrived at A #1")));
}

TEST_F(Collectives, AnOldRecordingDoesNotMakeARankLate) {
  Start(3);
  Record(0, "AA", {});
  Record(1, "AA", {});
  Record(2, "A", {.second = 21, .finished = true});
  EXPECT_THAT(Hang().evidence(), Not(Contains(HasSubstr("never arrived"))));
}

TEST_F(Collectives, OneRankThatHasEnqueuedMoreIsNotKnownToWait) {
  RecordAll({"AA", "A", "A"}, {.source = "nccl"});
  EXPECT_EQ(Hang().rank(), 0);
}

}  // namespace
}  // namespace rankwatch
