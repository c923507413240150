#include <fmt/format.h>
#include <gmock/gmock.h>

#include "runner/verdict/hangs/stuck_rank.h"
#include "runner/verdict/hangs/wait_graph_builder.h"
#include "tests/unit/text_format.h"

namespace rankwatch {
namespace {

using Awaits = WaitEdge::Resource;
using Link =
    std::tuple<int, Awaits, bool>;  // A thread, what it waits for, and whether for certain.

// The chain from the main thread of pid 1.
std::vector<Link> ChainIn(const std::string& look) {
  const HangSnapshot snapshot(FromText<pb::Look>(look));
  const WaitGraph graph = BuildWaitGraph(snapshot);
  std::vector<Link> links;
  for (const WaitEdge* edge : graph.ChainFrom(HangSnapshot::MainThread(*snapshot.Find(0, 1))))
    links.emplace_back(edge->from.thread->tid(), edge->resource, edge->certain);
  return links;
}

std::string Waiter(int pid, const std::string& process, const std::string& thread) {
  return fmt::format("processes {{ pid: {0} {1} threads {{ tid: {0} {2} }} }} ", pid, process,
                     thread);
}

constexpr const char* kInBarrier = R"(wait { kind: RUNNING }
    native_stack { function: "PMPI_Barrier" module: "libmpi.so.40" })";

TEST(WaitGraph, LeadsThroughAChildAndAPipeToTheOneThatIsBusy) {
  EXPECT_THAT(ChainIn(Waiter(1, "", "wait { kind: CHILD peers: 2 }") +
                      Waiter(2, "ancestors: 1", "wait { kind: PIPE_READ peers: 3 }") +
                      Waiter(3, "ancestors: [2, 1]", "wait { kind: RUNNING }") +
                      Waiter(4, "ancestors: 1", "wait { kind: RUNNING }")),
              testing::ElementsAre(Link(1, Awaits::kChild, true), Link(2, Awaits::kInput, true),
                                   Link(3, Awaits::kNothing, false)));
}

TEST(WaitGraph, FollowsAGuessOnlyToAThreadThatIsBusy) {
  const auto chain = [](const std::string& of_first) {
    return ChainIn(Waiter(1, "", "wait { kind: POLL peers: [2, 3] }") +
                   Waiter(2, "ancestors: 1", of_first) +
                   Waiter(3, "ancestors: 1", "wait { kind: PIPE_READ }"));
  };
  EXPECT_THAT(chain("wait { kind: PIPE_READ }"),
              testing::ElementsAre(Link(1, Awaits::kInput, false)));
  EXPECT_EQ(std::get<0>(chain("wait { kind: SLEEP }").back()), 2);
}

TEST(WaitGraph, EndsAtACycleOfMutexes) {
  EXPECT_THAT(ChainIn(R"(processes { pid: 1
      threads { tid: 1 wait { kind: THREAD peers: 2 } }
      threads { tid: 2 wait { kind: THREAD peers: 3 detail: "mutex" } }
      threads { tid: 3 wait { kind: THREAD peers: 2 detail: "mutex" } } })"),
              testing::ElementsAre(Link(1, Awaits::kThread, true), Link(2, Awaits::kMutex, true),
                                   Link(3, Awaits::kMutex, true)));
}

TEST(WaitGraph, BlamesAWriterWhoseReaderOnlyWaitsForIt) {
  EXPECT_EQ(ChainIn(Waiter(1, "", "wait { kind: CHILD }") +
                    Waiter(2, "ancestors: 1", "wait { kind: PIPE_WRITE peers: 1 }"))
                .back(),
            Link(2, Awaits::kRoomInPipe, true));
}

TEST(WaitGraph, LeadsToTheOwnerOfAFileLock) {
  EXPECT_THAT(
      ChainIn(Waiter(1, "", "wait { kind: FILE_LOCK peers: 2 }") +
              Waiter(2, "", "wait { kind: SLEEP }")),
      testing::ElementsAre(Link(1, Awaits::kFileLock, true), Link(2, Awaits::kNothing, false)));
}

TEST(WaitGraph, LeadsFromALauncherToTheRankThatIsNotInTheCollective) {
  EXPECT_THAT(
      ChainIn(Waiter(1, "", "wait { kind: SLEEP }") +
              Waiter(2, "ancestors: 1 rank: 0", kInBarrier) +
              Waiter(3, "ancestors: 1 rank: 1", "wait { kind: SLEEP }") +
              Waiter(4, "ancestors: 1 rank: 2", kInBarrier)),
      testing::ElementsAre(Link(1, Awaits::kRanks, true), Link(3, Awaits::kNothing, false)));
}

TEST(WaitGraph, LeadsToAStoppedDescendantUnlessTheWaiterRuns) {
  const std::string stopped =
      Waiter(2, R"(ancestors: 1 stop_signal: "SIGSTOP")", "wait { kind: CHILD }");
  EXPECT_THAT(ChainIn(Waiter(1, "", "wait { kind: SOCKET }") + stopped),
              testing::ElementsAre(Link(1, Awaits::kStoppedProcess, true),
                                   Link(2, Awaits::kNothing, false)));
  EXPECT_THAT(ChainIn(Waiter(1, "", "wait { kind: RUNNING }") + stopped), testing::SizeIs(1));
}

TEST(WaitGraph, ReadsAJoinFromThePythonStack) {
  EXPECT_THAT(
      ChainIn(R"(processes { pid: 1
      threads { tid: 1 wait { kind: LOCK } python_stack { file: "/usr/lib/python3.11/threading.py" function: "join" } }
      threads { tid: 2 wait { kind: SLEEP } python_stack { file: "/src/engine.py" function: "load" } } })"),
      testing::ElementsAre(Link(1, Awaits::kThread, false), Link(2, Awaits::kNothing, false)));
}

TEST(StuckRank, IsOneWhoseEveryProcessIsLongInOneCallOrIdle) {
  const auto stuck = [](const std::string& others) {
    return IsStuckInCommunication(
        FromText<pb::Look>(Waiter(1, "", "wait { kind: SOCKET } same_call_s: 3") + others), true);
  };
  EXPECT_TRUE(stuck(Waiter(2, "", "wait { kind: CHILD }") + Waiter(3, "", "wait { kind: POLL }")));
  EXPECT_TRUE(stuck("processes { pid: 2 }"));
  EXPECT_FALSE(stuck(Waiter(2, "", "wait { kind: SLEEP }")));
  EXPECT_FALSE(
      IsStuckInCommunication(FromText<pb::Look>(Waiter(1, "", "wait { kind: CHILD }")), true));
}

TEST(StuckRank, NeedsProofAndLongerWhenNoPeerHasFailed) {
  const auto stuck = [](const std::string& thread) {
    return IsStuckInCommunication(FromText<pb::Look>(Waiter(1, "", thread)), false);
  };
  const std::string barrier = kInBarrier;
  EXPECT_TRUE(stuck(barrier + "same_call_s: 10 same_call_proven: true"));
  EXPECT_FALSE(stuck(barrier + "same_call_s: 9 same_call_proven: true"));
  EXPECT_FALSE(stuck(barrier + "same_call_s: 10"));
  EXPECT_FALSE(stuck(R"(wait { kind: RUNNING } same_call_s: 99 same_call_proven: true
                        native_stack { function: "PMPI_Init" module: "libmpi.so.40" })"));
}

}  // namespace
}  // namespace rankwatch
