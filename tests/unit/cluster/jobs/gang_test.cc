#include "runner/cluster/jobs/gang.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "tests/unit/text_format.h"

namespace rankwatch {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using State = Gang::State;
using Lines = std::vector<std::string>;

constexpr const char* kSegfault = R"(ending {
  fatal_signal: "SIGSEGV" signal { name: "SIGSEGV" }
  process { pid: 7 whereabouts { role: TEST_PROCESS in_session: true tests: "t" } } })";
constexpr const char* kLastLook = "look { reason: BEFORE_TEARDOWN }";

// Rank N runs on agent N, whose host is "hN". Orders are spelt "kind worker@agent".
class GangTest : public testing::Test {
 protected:
  Lines Begin(int ranks, const std::string& entry = "framework: pytest") {
    GangSite site{.program = "/bin/rankwatch"};
    for (int rank = 0; rank < ranks; ++rank)
      site.ranks.push_back({rank, fmt::format("h{}", rank), "10.0.0.1"});
    gang_ = std::make_unique<Gang>(9, FromText<pb::WorkerSpec>("entry {" + entry + "}"), site);
    return Take(gang_->Begin(now_));
  }

  void BeginInATest(int ranks, const std::string& tier = "trace") {
    Begin(ranks);
    for (int worker = 1; worker <= ranks; ++worker) {
      Hear(worker, "worker_started { tier: " + tier + " }");
      Hear(worker, R"(test_started { tests: "t" })");
    }
  }

  Lines Notice(const std::string& text) {
    return Take(gang_->OnNotice(FromText<pb::Notice>(text), now_));
  }
  Lines Hear(int worker, const std::string& event) {
    return Notice(fmt::format("worker: {} event {{ {} }}", worker, event));
  }
  Lines After(Nanos time) { return Take(gang_->OnTick(now_ += time)); }

  Lines Take(const Gang::Actions& actions) {
    events_.insert(events_.end(), actions.events.begin(), actions.events.end());
    Lines lines;
    for (const auto& [agent, order] : actions.orders) {
      EXPECT_EQ(order.gang(), 9);
      if (order.has_start()) specs_[order.worker()] = order.start();
      const std::string kind =
          order.has_look()
              ? pb::Look::Reason_Name(order.look())
              : std::string(pb::Order::descriptor()->FindFieldByNumber(order.kind_case())->name());
      lines.push_back(fmt::format("{} {}@{}", kind, order.worker(), agent));
    }
    return lines;
  }

  static std::string Stuck(double seconds) {
    return fmt::format(
        "look {{ reason: STUCK_CHECK processes {{ threads {{ wait {{ kind: SOCKET }} same_call_s: "
        "{} }} }} }}",
        seconds);
  }

  State Now() const { return gang_->CurrentState(); }

  Nanos now_ = 1000 * kSecond;
  std::unique_ptr<Gang> gang_;
  std::vector<pb::Event> events_;
  std::map<int, pb::WorkerSpec> specs_;
};

TEST_F(GangTest, GivesUpAWitnessThatOutlastsAnInterruption) {
  BeginInATest(2);
  EXPECT_THAT(Take(gang_->Interrupt()), ElementsAre("BEFORE_TEARDOWN 1@0", "BEFORE_TEARDOWN 2@1"));
  Hear(1, kLastLook);
  EXPECT_THAT(After(Gang::kInterruptPatience / 2), ElementsAre("tear_down 1@0", "tear_down 2@1"));
  Hear(1, "worker_ended { torn_down: true }");
  EXPECT_THAT(After((Gang::kInterruptPatience / 2) - 1), IsEmpty());
  EXPECT_THAT(After(1), ElementsAre("give_up 2@1"));
  EXPECT_THAT(After(kSecond), IsEmpty());
}

TEST_F(GangTest, EndsAStalledTestOnlyWhileEveryRankStandsStill) {
  Begin(3, "framework: pytest stall_timeout_s: 20");
  Hear(1, "at_gate {}");
  EXPECT_THAT(Hear(1, "standstill { quiet_s: 20 }"), IsEmpty());
  EXPECT_THAT(Hear(2, "standstill { quiet_s: 20 }"), IsEmpty());
  EXPECT_THAT(Hear(3, "standstill { quiet_s: 10 }"), IsEmpty());
  Hear(2, "standstill {}");
  EXPECT_THAT(Hear(3, "standstill { quiet_s: 20 }"), IsEmpty());
  EXPECT_THAT(Hear(2, "standstill { quiet_s: 20 }"), ElementsAre("end_if_stalled 2@1"));
  EXPECT_EQ(Now(), State::kRunning);
}

TEST_F(GangTest, StartsRanksAtOnceWithNoWireupAndEndsAfterTheLast) {
  EXPECT_THAT(Begin(2), ElementsAre("start 1@0", "start 2@1"));
  for (const int worker : {1, 2}) {
    EXPECT_THAT(After(kSecond), IsEmpty());
    EXPECT_EQ(Now(), State::kRunning);
    Hear(worker, "session_finished {}");
    Hear(worker, "worker_ended { exit_code: 0 }");
    EXPECT_EQ(events_.back().worker(), worker);
  }
  EXPECT_THAT(After(0), IsEmpty());
  EXPECT_EQ(Now(), State::kEnded);
  EXPECT_EQ(gang_->Reason(), StopReason::kRanksEnded);
  EXPECT_EQ(events_.back().ShortDebugString(), "gang: 9 gang_ended { }");
  const size_t recorded = events_.size();
  After(kSecond);
  Hear(1, kSegfault);
  EXPECT_EQ(events_.size(), recorded);
}

TEST_F(GangTest, WiresRanksUpWithThePortOfTheFirstOnesNode) {
  EXPECT_THAT(Begin(2, "wireup: env"), ElementsAre("find_port 0@0"));
  EXPECT_EQ(Now(), State::kWiring);
  EXPECT_THAT(Notice("port: 4242"), ElementsAre("start 1@0", "start 2@1"));
  EXPECT_EQ(Now(), State::kRunning);
  EXPECT_EQ(specs_[2].wireup_env().at("MASTER_PORT"), "4242");
  EXPECT_EQ(specs_[2].wireup_env().at("MASTER_ADDR"), "10.0.0.1");
  EXPECT_THAT(Notice("port: 1"), IsEmpty());
}

TEST_F(GangTest, StartsRanksOnceMpirunHasNamedAllAndEndsMpirunAfterThem) {
  EXPECT_THAT(Begin(2, "wireup: mpi"), ElementsAre("start 3@0"));
  EXPECT_THAT(Notice(R"(daemon_wanted { host: "h1" shell_command: "orted" })"),
              ElementsAre("start 4@1"));
  EXPECT_THAT(Notice(R"(world_rank { rank: 1 env { key: "A" value: "b" } })"), IsEmpty());
  EXPECT_THAT(Notice("world_rank { rank: 0 }"), ElementsAre("start 1@0", "start 2@1"));
  EXPECT_EQ(specs_[2].wireup_env().at("A"), "b");
  Hear(1, "worker_ended {}");
  Hear(2, "worker_ended {}");
  EXPECT_THAT(After(0), ElementsAre("tear_down 3@0", "tear_down 4@1"));
  Hear(3, "worker_ended {}");
  After(0);
  EXPECT_EQ(Now(), State::kEnding);
  Hear(4, "worker_ended {}");
  After(0);
  EXPECT_EQ(Now(), State::kEnded);
}

TEST_F(GangTest, GivesUpWiringAtItsDeadline) {
  Begin(2, "wireup: mpi");
  EXPECT_THAT(After(Gang::kWiringPatience - 1), IsEmpty());
  EXPECT_THAT(After(1), ElementsAre("tear_down 3@0"));
  EXPECT_EQ(gang_->Reason(), StopReason::kWiringFailed);
  EXPECT_THAT(events_.back().worker_ended().error(), HasSubstr("not wired up in time"));
}

TEST_F(GangTest, GivesUpWiringWhenMpirunEndsOrNamesAnotherHost) {
  Begin(2, "wireup: mpi");
  Hear(3, R"(worker_ended { last_output: "no slots" })");
  EXPECT_EQ(Now(), State::kEnding);
  EXPECT_EQ(events_.back().worker_ended().last_output(), "no slots");
  Begin(2, "wireup: mpi");
  EXPECT_THAT(Notice(R"(daemon_wanted { host: "h7" })"), ElementsAre("tear_down 3@0"));
  EXPECT_THAT(events_.back().worker_ended().error(), HasSubstr("unknown host, h7"));
}

TEST_F(GangTest, OpensTheGateWhenEveryRankIsThereOrHasFinished) {
  Begin(3);
  EXPECT_THAT(Hear(1, "at_gate {}"), IsEmpty());
  EXPECT_THAT(Hear(2, "at_gate {}"), IsEmpty());
  EXPECT_THAT(Hear(3, "session_finished {}"), ElementsAre("open_gate 1@0", "open_gate 2@1"));
  Hear(3, "session_started {}");
  Hear(1, "at_gate {}");
  EXPECT_THAT(Hear(2, "at_gate {}"), IsEmpty());
}

TEST_F(GangTest, GoesThroughGraceAndALookAfterARanksDeath) {
  BeginInATest(2);
  EXPECT_THAT(Hear(2, kSegfault), IsEmpty());
  EXPECT_EQ(Now(), State::kGrace);
  After(Gang::kGrace - 1);
  Hear(2, "worker_ended {}");
  EXPECT_THAT(Hear(1, "at_gate {}"), IsEmpty());
  EXPECT_THAT(After(1), ElementsAre("BEFORE_TEARDOWN 1@0"));
  EXPECT_THAT(After(kSecond), IsEmpty());
  EXPECT_EQ(Now(), State::kLooking);
  Hear(1, kLastLook);
  EXPECT_THAT(After(0), ElementsAre("tear_down 1@0"));
  EXPECT_EQ(Now(), State::kEnding);
  Hear(1, "worker_ended { torn_down: true }");
  After(0);
  EXPECT_EQ(Now(), State::kEnded);
  EXPECT_EQ(gang_->Reason(), StopReason::kRankDied);
}

TEST_F(GangTest, LetsALoneRankEndByItself) {
  BeginInATest(1);
  Hear(1, kSegfault);
  EXPECT_EQ(Now(), State::kRunning);
}

TEST_F(GangTest, StopsForARankThatEndsInItsSessionButNotForAPlainCommand) {
  Begin(2);
  Hear(1, "worker_ended { exit_code: 0 }");
  EXPECT_EQ(gang_->Reason(), StopReason::kRankLeftEarly);
  Begin(3, "framework: command");
  Hear(1, "worker_ended { exit_code: 1 }");
  EXPECT_EQ(Now(), State::kRunning);
  Hear(2, R"(worker_ended { error: "the witness died" })");
  EXPECT_EQ(Now(), State::kGrace);
}

TEST_F(GangTest, LooksOnceAtATimeLimitAndDoesNotWaitForEver) {
  BeginInATest(2);
  Hear(1, kSegfault);
  EXPECT_THAT(Hear(2, "time_limit_passed {}"),
              ElementsAre("BEFORE_TEARDOWN 1@0", "BEFORE_TEARDOWN 2@1"));
  EXPECT_THAT(Hear(1, "time_limit_passed {}"), IsEmpty());
  Hear(1, kLastLook);
  EXPECT_THAT(After(Gang::kLookPatience - 1), IsEmpty());
  EXPECT_THAT(After(1), ElementsAre("tear_down 1@0", "tear_down 2@1"));
}

TEST_F(GangTest, StopsWhenAllThatAreLeftInAFailedTestAreStuck) {
  BeginInATest(3);
  Hear(1, R"(test_failed { tests: "t" })");
  EXPECT_THAT(After(kSecond - 1), IsEmpty());
  EXPECT_THAT(After(1), ElementsAre("STUCK_CHECK 2@1", "STUCK_CHECK 3@2"));
  EXPECT_THAT(After(5 * kSecond), IsEmpty());
  Hear(2, Stuck(3));
  EXPECT_THAT(Hear(3, Stuck(2.9)), IsEmpty());
  EXPECT_THAT(After(0), testing::SizeIs(2));
  Hear(2, Stuck(4));
  EXPECT_THAT(Hear(3, Stuck(3)), testing::SizeIs(3));
  EXPECT_EQ(gang_->Reason(), StopReason::kPeersStuck);
  EXPECT_TRUE(events_.back().has_peers_stuck());
  EXPECT_EQ(std::ranges::count_if(events_, &pb::Event::has_look), 0);
}

TEST_F(GangTest, SparesAHealthyTestTheSignalsOfAPassiveLook) {
  BeginInATest(2, "passive");
  Hear(1, R"(test_finished { tests: "t" })");
  EXPECT_THAT(After(60 * kSecond), IsEmpty());
  Hear(1, R"(test_failed { tests: "t" })");
  EXPECT_THAT(After(kSecond), ElementsAre("STUCK_CHECK 2@1"));
}

TEST_F(GangTest, EndsNothingWhileAProcessIsHeldForADebugger) {
  BeginInATest(2);
  Hear(1, "process_held { ending { process { pid: 7 } } }");
  Hear(2, kSegfault);
  EXPECT_THAT(After(3600 * kSecond), IsEmpty());
  Hear(1, "process_held { over: true ending { process { pid: 7 } } }");
  After(0);
  EXPECT_EQ(Now(), State::kLooking);
}

TEST_F(GangTest, WaitsASecondAfterAKillFromOutsideForTheJobToBeEnded) {
  BeginInATest(1);
  Hear(1, R"(ending {
    fatal_signal: "SIGTERM" signal { name: "SIGTERM" origin: PROCESS sender { pid: 5 relation: OUTSIDER } }
    process { whereabouts { role: TEST_PROCESS in_session: true } } })");
  Hear(1, "worker_ended {}");
  After(kSecond - 1);
  EXPECT_EQ(Now(), State::kEnding);
  After(1);
  EXPECT_EQ(Now(), State::kEnded);
}

TEST_F(GangTest, IsCutShortByTheLossOfItsOwnAgentsOnly) {
  BeginInATest(2);
  EXPECT_THAT(Take(gang_->OnAgentLost(5)), IsEmpty());
  EXPECT_THAT(Take(gang_->OnAgentLost(1)), ElementsAre("tear_down 1@0"));
  Hear(1, "worker_ended {}");
  After(0);
  EXPECT_TRUE(events_.back().gang_ended().cut_short());
  Begin(2, "wireup: env");
  Take(gang_->OnAgentLost(1));
  EXPECT_EQ(gang_->Reason(), StopReason::kCutShort);
}

TEST_F(GangTest, HaltsUnlessItIsExplainingAFailureOfItsOwn) {
  BeginInATest(2);
  EXPECT_THAT(Take(gang_->Halt()), testing::SizeIs(2));
  BeginInATest(2);
  Hear(1, kSegfault);
  EXPECT_THAT(Take(gang_->Halt()), IsEmpty());
  EXPECT_THAT(Take(gang_->CutShort()), testing::SizeIs(2));
  EXPECT_THAT(Take(gang_->CutShort()), IsEmpty());
}

}  // namespace
}  // namespace rankwatch
