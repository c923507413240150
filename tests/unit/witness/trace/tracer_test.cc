#include "runner/witness/trace/tracer.h"

#include <gmock/gmock.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "tests/unit/witness/imagined_worker.h"

namespace rankwatch {
namespace {

// A traced child that runs `act` once it is seized, and a record of what the tracer tells of it.
class TracerTest : public testing::Test, public Tracer::Observer {
 protected:
  void StartChild(void (*act)()) {
    const auto [reader, writer] = MakePipe();
    pid_ = fork();
    if (pid_ == 0) {
      char go = 0;
      if (read(reader.Get(), &go, 1) == 1) act();
      _exit(0);
    }
    const bool seized = Tracer::Seize(pid_);
    ASSERT_EQ(write(writer.Get(), "-", 1), 1);
    if (!seized) GTEST_SKIP() << "ptrace is refused";
    tracer_.Follow(tree_.Add(pid_, nullptr), pid_);
  }

  void AwaitChange() const {
    siginfo_t info{};
    ASSERT_EQ(waitid(P_PID, pid_, &info, WEXITED | WNOWAIT | __WALL), 0);
  }

  void RunToTheEnd() {
    while (!tracer_.Childless()) {
      tracer_.Collect();
      tracer_.Dispatch(*this);
    }
  }

  int OnSignal(TrackedProcess& /*process*/, pid_t /*tid*/, const siginfo_t& info) override {
    told_.push_back("signal " + std::to_string(info.si_signo));
    return info.si_signo;
  }
  void OnExitStop(TrackedProcess& process, pid_t /*tid*/, WaitStatus status) override {
    if (process.pid == pid_) told_.push_back("exit " + std::to_string(status.FatalSignal()));
  }
  void OnReaped(TrackedProcess& process, WaitStatus /*status*/) override {
    if (process.pid == pid_) told_.emplace_back("reaped");
  }
  void OnJobStop(TrackedProcess& /*process*/) override {}
  void OnExec(TrackedProcess& /*process*/) override {}

  ImaginedWorker worker_;
  ProcessTree tree_{worker_.agent_link};
  Tracer tracer_{tree_};
  pid_t pid_ = 0;
  std::vector<std::string> told_;
};

TEST_F(TracerTest, TellsOnlyOfTheExitOfAThreadThatIsKilledInACollectedStop) {
  const std::array<void (*)(), 2> acts = {[] { raise(SIGUSR1); }, [] { std::ignore = fork(); }};
  for (const auto act : acts) {
    told_.clear();
    StartChild(act);
    if (IsSkipped()) return;
    AwaitChange();
    EXPECT_TRUE(tracer_.Collect());
    kill(pid_, SIGKILL);
    AwaitChange();
    tracer_.Dispatch(*this);
    RunToTheEnd();
    EXPECT_THAT(told_, testing::ElementsAre("exit 9", "reaped"));
    EXPECT_TRUE(tree_.Empty());
  }
}

TEST_F(TracerTest, LeavesAProcessUnreapedUntilItsEndIsDispatched) {
  StartChild([] {});
  if (IsSkipped()) return;
  AwaitChange();
  tracer_.Collect();
  tracer_.Dispatch(*this);
  AwaitChange();
  EXPECT_TRUE(tracer_.Collect());
  EXPECT_EQ(kill(pid_, 0), 0);
  tracer_.Dispatch(*this);
  EXPECT_THAT(told_, testing::ElementsAre("exit 0", "reaped"));
  EXPECT_NE(kill(pid_, 0), 0);
}

}  // namespace
}  // namespace rankwatch
