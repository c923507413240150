#include "runner/witness/sessions/worker_link.h"

#include <gtest/gtest.h>

#include "runner/os/scratch_folder.h"
#include "tests/unit/witness/imagined_worker.h"

namespace rankwatch {
namespace {

// A traced process that has stopped for a signal reads nothing until its witness goes on.
TEST(WorkerLink, NeverWaitsForAProcessToReadALongAnswer) {
  ImaginedWorker worker;
  const ScratchFolder folder;
  WorkerLink::Setup setup{.socket = folder.Path() / "socket",
                          .find = [&](pid_t) { return worker.process; }};
  setup.welcome.mutable_selection()->add_done(std::string(2 << 20, 'x'));
  WorkerLink link(setup, worker.log, worker.tail, worker.agent_link);
  const Fd socket = ConnectTo(setup.socket);
  SendAll(socket.Get(), "{\"hello\": {}}\n");
  link.Drain();
  link.Drain();
  EXPECT_GT(link.RestsUntil(), 0);
  std::string answer;
  while (!answer.ends_with('\n')) {
    ASSERT_EQ(Receive(socket.Get(), false, answer), Received::kSome);
    link.Drain();
  }
  EXPECT_TRUE(answer == MessageLine(setup.welcome));
  EXPECT_EQ(link.RestsUntil(), 0);
}

}  // namespace
}  // namespace rankwatch
