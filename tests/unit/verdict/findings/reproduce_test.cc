#include "runner/verdict/findings/reproduce.h"

#include <gtest/gtest.h>

#include "tests/unit/verdict/events.h"

namespace rankwatch {
namespace {

std::string ReproductionOf(const std::string& entry) {
  const pb::RunStarted run =
      EventOf("run_started {directory: '/ci' plan {entries {" + entry + "}}}").run_started();
  return ReproduceCommand(run, run.plan().entries(0), GangRecord(), "");
}

TEST(Reproduce, IsACommandWhateverTheNamesOfFoldersAndVariables) {
  EXPECT_EQ(ReproductionOf("command: 'true' directory: '/ci/-x'"),
            "cd ./-x && rankwatch run -- true");
  EXPECT_EQ(ReproductionOf("command: 'true' directory: '/ci' env {key: 'A' value: '1'} "
                           "env {key: 'a.b' value: '2 3'}"),
            "A=1 env -- 'a.b=2 3' rankwatch run -- true");
}

TEST(Reproduce, HidesAndDropsWhatTheEntryDoes) {
  EXPECT_EQ(ReproductionOf("command: 'true' directory: '/ci' gpus {kind: HIDDEN} "
                           "drop_env: ['A', 'B*', 'C'] env {key: 'C' value: '1'}"),
            "C=1 CUDA_VISIBLE_DEVICES='' env -u A -- rankwatch run -- true");
}

TEST(Reproduce, FindsRankwatchBeforeItChangesThePath) {
  EXPECT_EQ(ReproductionOf("command: 'true' directory: '/ci' env {key: 'PATH' value: '/bin'}"),
            "PATH=/bin \"$(command -v rankwatch)\" run -- true");
  EXPECT_EQ(ReproductionOf("command: 'true' directory: '/ci' drop_env: 'A' "
                           "env {key: 'PATH' value: '/x'}"),
            "PATH=/x /usr/bin/env -u A -- \"$(command -v rankwatch)\" run -- true");
}

TEST(Reproduce, IsEmptyWhenTheCommandIsLost) { EXPECT_EQ(ReproductionOf("name: 'e'"), ""); }

}  // namespace
}  // namespace rankwatch
