#include <fmt/format.h>
#include <gmock/gmock.h>

#include "tests/unit/verdict/moments.h"

namespace rankwatch {
namespace {

using testing::Contains;
using testing::HasSubstr;

constexpr const char* kInterrupted = "run_interrupted {signal: 'SIGTERM'}";
constexpr const char* kCut = "gang: 1 gang_ended {cut_short: true}";
constexpr const char* kFailed = "gang: 1 worker: 1 test_failed {tests: 't'}";

std::string Silent(double seconds, bool suspected = false) {
  return fmt::format("agent_lost {{agent: 1 host: 'b' silent_s: {} suspected: {}}}", seconds,
                     suspected);
}

std::string Suspected(double seconds) { return Silent(seconds, true); }

void ExpectSilenceIsEvidenceAndSparesThePeers(const pb::Report& report) {
  ASSERT_EQ(report.findings_size(), 1);
  EXPECT_EQ(report.findings(0).cause(), pb::Cause::launcher_kill);
  EXPECT_THAT(report.findings(0).evidence(), Contains(HasSubstr("agent 1 on b had been silent")));
  EXPECT_EQ(report.tests(0).outcome(), pb::Outcome::not_run);
}

TEST(Interruption, FailureAfterALossIsTheLossesDoing) {
  const pb::Report report = ReportOnTwoRanks({{20.1, kFailed}, {27, Silent(7)}, {28, kCut}});
  ASSERT_EQ(report.findings_size(), 1);
  EXPECT_EQ(report.findings(0).cause(), pb::Cause::lost_agent);
  EXPECT_EQ(report.findings(0).host(), "b");
  EXPECT_EQ(report.tests(0).outcome(), pb::Outcome::not_run);
}

TEST(Interruption, OldLossHidesNoLaterFailure) {
  const pb::Report report =
      ReportOnTwoRanks({{8, Silent(7)}, {20, kFailed}, {30, kInterrupted}, {31, kCut}});
  EXPECT_EQ(report.tests(0).outcome(), pb::Outcome::failed);
}

TEST(Interruption, NorDoesTheLossOfAnotherAgentOnTheSameHost) {
  const pb::Report report = ReportOnTwoRanks({{18, Silent(7)},
                                              {20, kFailed},
                                              {30, kInterrupted},
                                              {30.5, "gang: 1 worker: 2 worker_ended {}"},
                                              {31, kCut}});
  EXPECT_EQ(report.tests(0).outcome(), pb::Outcome::failed);
}

TEST(Interruption, AgentThatTheLauncherKillsIsNotLost) {
  const pb::Report report = ReportOnTwoRanks({{20, kInterrupted}, {21.6, Silent(1.5)}, {22, kCut}});
  ASSERT_EQ(report.findings_size(), 1);
  EXPECT_EQ(report.findings(0).cause(), pb::Cause::launcher_kill);
}

TEST(Interruption, LossThatCameFirstAccountsForIt) {
  const pb::Report report =
      ReportOnTwoRanks({{21, kInterrupted}, {21.01, Silent(1.01)}, {21.5, Silent(1.5)}});
  ASSERT_EQ(report.findings_size(), 1);
  EXPECT_EQ(report.findings(0).cause(), pb::Cause::lost_agent);
}

TEST(Interruption, AgentThatAnswersAgainIsNotMentioned) {
  const pb::Report report = ReportOnTwoRanks(
      {{20.3, kInterrupted}, {20.31, Silent(0.31)}, {21, kCut}, {22, "run_finished {}"}});
  EXPECT_THAT(report.findings(0).evidence(), testing::ElementsAre("cut short: t"));
}

TEST(Interruption, ShortSilenceIsEvidenceAndSparesThePeers) {
  ExpectSilenceIsEvidenceAndSparesThePeers(
      ReportOnTwoRanks({{20.1, kFailed}, {20.3, kInterrupted}, {20.31, Silent(0.31)}}));
}

TEST(Interruption, SilenceThatAStalledCoordinatorFindsIsNoLoss) {
  ExpectSilenceIsEvidenceAndSparesThePeers(
      ReportOnTwoRanks({{20.1, kFailed}, {21.8, kInterrupted}, {21.81, Suspected(1.81)}}));
}

TEST(Interruption, LongStallOfTheCoordinatorHidesNoFailure) {
  const pb::Report report =
      ReportOnTwoRanks({{22, kFailed}, {25, kInterrupted}, {25.01, Suspected(5)}});
  EXPECT_EQ(report.tests(0).outcome(), pb::Outcome::failed);
}

TEST(Interruption, ExcusesABadExitOnlyAtItsOwnTime) {
  const auto message_when_exited_at = [](double time) {
    const pb::Report report =
        ReportOnTwoRanks({{time, "gang: 1 worker: 1 session_finished {}"},
                          {time, "gang: 1 worker: 1 worker_ended {exit_code: 23}"},
                          {30, kInterrupted},
                          {31, kCut}});
    return report.tests().rbegin()->message();
  };
  EXPECT_THAT(message_when_exited_at(25), HasSubstr("exited with status 23"));
  EXPECT_THAT(message_when_exited_at(29.9), testing::Not(HasSubstr("exited with status 23")));
}

}  // namespace
}  // namespace rankwatch
