#include <fmt/format.h>
#include <gmock/gmock.h>
#include <google/protobuf/text_format.h>

#include "runner/verdict/verdict.h"

namespace rankwatch {
namespace {

using testing::Contains;
using testing::HasSubstr;

constexpr const char* kInterrupted = "run_interrupted {signal: 'SIGTERM'}";
constexpr const char* kCut = "gang: 1 gang_ended {cut_short: true}";
constexpr const char* kFailed = "gang: 1 worker: 1 test_failed {tests: 't'}";

std::string Silent(double seconds) {
  return fmt::format("agent_lost {{agent: 1 host: 'b' silent_s: {}}}", seconds);
}

using Moments = std::vector<std::pair<double, std::string>>;  // Seconds, and an event.

// What happens around a gang that starts test t at 10 s, on hosts a and b.
pb::Report ReportOf(Moments moments) {
  moments.insert(moments.end(), {{1, "run_started {plan {entries {name: 'e' framework: pytest}}}"},
                                 {9, "gang: 1 gang_started {entry: 'e' ranks: 2}"},
                                 {9.1, "gang: 1 worker: 1 worker_started {host: 'a'}"},
                                 {9.2, "gang: 1 worker: 2 worker_started {host: 'b' rank: 1}"},
                                 {10, "gang: 1 worker: 1 test_started {tests: 't'}"},
                                 {10, "gang: 1 worker: 2 test_started {tests: 't'}"}});
  std::ranges::sort(moments);
  Verdict verdict;
  for (const auto& [seconds, line] : moments) {
    pb::Event event;
    EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(line, &event)) << line;
    event.set_time_ns(static_cast<std::int64_t>(seconds * 1e9));
    verdict.Add(event);
  }
  return verdict.Report();
}

TEST(Interruption, FailureAfterALossIsTheLossesDoing) {
  const pb::Report report = ReportOf({{20.1, kFailed}, {27, Silent(7)}, {28, kCut}});
  ASSERT_EQ(report.findings_size(), 1);
  EXPECT_EQ(report.findings(0).cause(), pb::Cause::lost_agent);
  EXPECT_EQ(report.findings(0).host(), "b");
  EXPECT_EQ(report.tests(0).outcome(), pb::Outcome::not_run);
}

TEST(Interruption, OldLossHidesNoLaterFailure) {
  const pb::Report report =
      ReportOf({{8, Silent(7)}, {20, kFailed}, {30, kInterrupted}, {31, kCut}});
  EXPECT_EQ(report.tests(0).outcome(), pb::Outcome::failed);
}

TEST(Interruption, AgentThatTheLauncherKillsIsNotLost) {
  const pb::Report report = ReportOf({{20, kInterrupted}, {21.6, Silent(1.5)}, {22, kCut}});
  ASSERT_EQ(report.findings_size(), 1);
  EXPECT_EQ(report.findings(0).cause(), pb::Cause::launcher_kill);
}

TEST(Interruption, LossThatCameFirstAccountsForIt) {
  const pb::Report report =
      ReportOf({{21, kInterrupted}, {21.01, Silent(1.01)}, {21.5, Silent(1.5)}});
  ASSERT_EQ(report.findings_size(), 1);
  EXPECT_EQ(report.findings(0).cause(), pb::Cause::lost_agent);
}

TEST(Interruption, AgentThatAnswersAgainIsNotMentioned) {
  const pb::Report report =
      ReportOf({{20.3, kInterrupted}, {20.31, Silent(0.31)}, {21, kCut}, {22, "run_finished {}"}});
  EXPECT_THAT(report.findings(0).evidence(), testing::ElementsAre("cut short: t"));
}

TEST(Interruption, ShortSilenceIsEvidenceAndSparesThePeers) {
  const pb::Report report =
      ReportOf({{20.1, kFailed}, {20.3, kInterrupted}, {20.31, Silent(0.31)}});
  ASSERT_EQ(report.findings_size(), 1);
  EXPECT_EQ(report.findings(0).cause(), pb::Cause::launcher_kill);
  EXPECT_THAT(report.findings(0).evidence(), Contains(HasSubstr("agent 1 on b had been silent")));
  EXPECT_EQ(report.tests(0).outcome(), pb::Outcome::not_run);
}

}  // namespace
}  // namespace rankwatch
