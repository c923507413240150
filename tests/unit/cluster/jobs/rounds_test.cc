#include "runner/cluster/jobs/rounds.h"

#include <gmock/gmock.h>
#include <google/protobuf/text_format.h>

#include "runner/run_folder/round_filter.h"

namespace rankwatch {
namespace {

using testing::ElementsAre;

// Returns whether the round is kept.
bool PlayRound(Rounds& rounds, int round, pb::Outcome::Value outcome) {
  GangRecord gang;
  gang.start.set_entry("e");
  gang.start.set_round(round);
  GangResults results;
  pb::TestResult test;
  test.set_outcome(outcome);
  results.tests.push_back(test);
  rounds.Note(gang, results);
  return rounds.Finish("e", round).kept();
}

TEST(Rounds, GiveUpOnlyAnEntryThatNeverRanATest) {
  for (const pb::Outcome::Value second : {pb::Outcome::skipped, pb::Outcome::passed}) {
    Rounds rounds((pb::Stress()));
    PlayRound(rounds, 1, pb::Outcome::skipped);
    EXPECT_TRUE(rounds.MayStart("e", 2));
    EXPECT_EQ(PlayRound(rounds, 2, second), second == pb::Outcome::skipped);
    for (int round = 3; round < 6; ++round) PlayRound(rounds, round, pb::Outcome::skipped);
    EXPECT_EQ(rounds.MayStart("e", 6), second == pb::Outcome::passed);
  }
}

// The positions of the events that pass, in the order in which they do.
std::vector<std::int64_t> Filtered(const std::vector<std::string>& lines) {
  std::vector<std::int64_t> passed;
  RoundFilter filter([&](const pb::Event& event) { passed.push_back(event.time_ns()); });
  for (int position = 0; const std::string& line : lines) {
    pb::Event event;
    EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(line, &event)) << line;
    event.set_time_ns(position++);
    filter.Take(event);
  }
  return passed;
}

TEST(RoundFilter, PassesTheFirstRoundAtOnceAndOthersIfTheyAreKept) {
  EXPECT_THAT(Filtered({"gang: 2 gang_started {entry: 'e' round: 2}",
                        "gang: 3 gang_started {entry: 'e' round: 3}",
                        "gang: 4 gang_started {entry: 'f' round: 3}",
                        "gang: 1 gang_started {entry: 'e' round: 1}", "gang: 3 gang_ended {}",
                        "round_finished {entry: 'e' round: 2}",
                        "round_finished {entry: 'e' round: 3 kept: true}"}),
              ElementsAre(3, 5, 1, 4, 6));
}

TEST(RoundFilter, AnInterruptionReleasesWhatIsHeld) {
  EXPECT_THAT(Filtered({"gang: 2 gang_started {entry: 'e' round: 2}", "run_interrupted {}",
                        "gang: 2 gang_ended {}"}),
              ElementsAre(0, 1, 2));
}

}  // namespace
}  // namespace rankwatch
