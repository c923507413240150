#include "runner/os/process/subprocess.h"

#include <gmock/gmock.h>
#include <sys/wait.h>

#include <csignal>

#include "runner/os/fd.h"

namespace rankwatch {
namespace {

constexpr Nanos kAmple = 600 * kSecond;

std::optional<std::string> OutputOf(const std::vector<std::string>& command, Nanos patience) {
  return StartedCommand(command).AwaitOutput(patience);
}

TEST(StartedCommand, IsThatOfACommandThatSucceeds) {
  EXPECT_EQ(OutputOf({"/bin/sh", "-c", "echo out; echo err >&2"}, kAmple), "out\n");
  EXPECT_THAT(OutputOf({"/bin/sh", "-c", "head -c 1000000 /dev/zero"}, kAmple),
              testing::Optional(testing::SizeIs(1000000)));
  EXPECT_EQ(OutputOf({"/bin/sh", "-c", "echo out; exit 1"}, kAmple), std::nullopt);
  EXPECT_EQ(OutputOf({"/no/such/program"}, kAmple), std::nullopt);
}

TEST(StartedCommand, KillsAChildThatHangsWithItsStdoutOpenOrClosed) {
  for (const char* script : {"exec sleep 600", "exec sleep 600 >&-"}) {
    EXPECT_EQ(OutputOf({"/bin/sh", "-c", script}, 200 * kMillisecond), std::nullopt);
    int word = 0;
    while (wait(&word) > 0 && !WIFSIGNALED(word)) {
    }
    EXPECT_EQ(WaitStatus(word).FatalSignal(), SIGKILL) << script;
  }
}

TEST(Subprocess, GetsOnlyTheDescriptorsThatAreAskedFor) {
  const Fd inherited(dup(STDERR_FILENO));
  const auto [kept, unused] = MakePipe();
  const auto has = [](int fd, const Subprocess::Descriptors& descriptors) {
    return Subprocess({"/bin/sh", "-c", "test -e /proc/self/fd/" + std::to_string(fd)}, descriptors)
        .Wait()
        .Succeeded();
  };
  EXPECT_TRUE(has(kept.Get(), {.keep = kept.Get()}));
  EXPECT_FALSE(has(inherited.Get(), {.keep = kept.Get()}));
  EXPECT_TRUE(has(inherited.Get(), {.keep_inherited = true}));
  EXPECT_FALSE(has(unused.Get(), {.keep_inherited = true}));
}

}  // namespace
}  // namespace rankwatch
