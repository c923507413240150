#include <fmt/format.h>
#include <gtest/gtest.h>

#include <random>

#include "runner/cluster/jobs/gang.h"
#include "tests/unit/text_format.h"

namespace rankwatch {
namespace {

// Three agents that obey a gang, and whose workers tell of anything in any order.
class RandomAgents {
 public:
  explicit RandomAgents(unsigned seed) : random_(seed) {
    pb::WorkerSpec spec;
    spec.mutable_entry()->set_framework(pb::Framework::pytest);
    spec.mutable_entry()->set_wireup(
        static_cast<pb::Wireup::Value>(Below(pb::Wireup::Value_ARRAYSIZE)));
    gang_ = std::make_unique<Gang>(1, spec, GangSite{.ranks = {{0, "h0"}, {1, "h1"}, {2, "h2"}}});
    Obey(gang_->Begin(now_));
    for (int steps = Below(30); steps > 0; --steps) Step();
  }

  void Interrupt() { Obey(gang_->CutShort()); }

  void LoseAnAgent() {
    lost_ = Below(3);
    const bool had_workers =
        std::erase_if(living_, [&](const auto& one) { return one.second == lost_; }) > 0;
    Obey(gang_->OnAgentLost(lost_));
    if (!had_workers) Interrupt();
  }

  void ExpectACleanEnd() {
    for (const auto& [worker, agent] : std::map(living_)) {
      EXPECT_TRUE(torn_down_.contains(worker)) << "worker " << worker;
      Tell(worker, "event { worker_ended { torn_down: true } }");
    }
    for (int ticks = 0; ticks < 2; ++ticks) Obey(gang_->OnTick(now_));
    EXPECT_EQ(gang_->CurrentState(), Gang::State::kEnded);
    EXPECT_EQ(ends_, 1);
  }

 private:
  int Below(size_t bound) { return static_cast<int>(random_() % bound); }

  void Step() {
    static const std::vector<std::string> kNotices = {
        "port: 1",
        "world_rank { rank: 0 }",
        "world_rank { rank: 1 }",
        "world_rank { rank: 2 }",
        R"(daemon_wanted { host: "h2" })",
        "event { at_gate {} }",
        R"(event { test_started { tests: "t" } })",
        R"(event { test_failed { tests: "t" } })",
        "event { session_finished {} }",
        "event { process_held {} }",
        "event { time_limit_passed {} }",
        "event { look { reason: BEFORE_TEARDOWN } }",
        "event { worker_ended {} }",
    };
    Tell(1 + Below(5), kNotices[Below(kNotices.size())]);
    Obey(gang_->OnTick(now_ += Below(3) * Gang::kGrace));
  }

  void Tell(int worker, const std::string& text) {
    const auto notice = FromText<pb::Notice>(fmt::format("worker: {} {}", worker, text));
    if (notice.event().has_worker_ended()) living_.erase(worker);
    Obey(gang_->OnNotice(notice, now_));
  }

  void Obey(const Gang::Actions& actions) {
    EXPECT_TRUE(ends_ == 0 || (actions.events.empty() && actions.orders.empty()));
    ends_ += std::ranges::count_if(actions.events, &pb::Event::has_gang_ended);
    for (const auto& [agent, order] : actions.orders) {
      EXPECT_NE(agent, lost_);
      if (order.has_start()) living_[order.worker()] = agent;
      if (order.has_tear_down()) torn_down_.insert(order.worker());
    }
  }

  std::mt19937 random_;
  std::unique_ptr<Gang> gang_;
  Nanos now_ = 0;
  std::map<int, int> living_;  // Each worker's agent.
  std::set<int> torn_down_;
  int lost_ = -1;
  std::int64_t ends_ = 0;
};

TEST(GangProperty, EndsEveryWorkerAndThenItselfWheneverItIsCutShort) {
  for (unsigned seed = 0; seed < 1000; ++seed) {
    SCOPED_TRACE(seed);
    RandomAgents agents(seed);
    if (seed % 2 == 0) {
      agents.Interrupt();
    } else {
      agents.LoseAnAgent();
    }
    agents.ExpectACleanEnd();
  }
}

}  // namespace
}  // namespace rankwatch
