#include "runner/verdict/exceptions/complaint.h"

#include <gmock/gmock.h>

namespace rankwatch {
namespace {

bool Complains(const std::string& message, const std::string& details = "") {
  pb::TestFailed failure;
  failure.set_message(message);
  failure.set_details(details);
  return ComplaintOf(failure).Any();
}

TEST(Complaint, IsAFailureThatSpeaksOfAProcess) {
  for (const char* message :
       {"RuntimeError: Server exited unexpectedly.", "assert 1 == 0", "EOFError", "_queue.Empty",
        "urllib.error.URLError: <urlopen error [Errno 111] Connection refused>",
        "assert 500 == 200", "Failed: the engine never became ready",
        "RuntimeError: Executor worker returned error"})
    EXPECT_TRUE(Complains(message)) << message;
  EXPECT_TRUE(
      Complains("assert 3 is None", ">       assert server.poll() is None\nE  assert 3 is None"));
}

TEST(Complaint, IsNoneOfAnyOtherFailure) {
  for (const char* message :
       {"assert 0.5 > 0.8\n +  where 0.5 = accuracy(<Popen: returncode: 1>)", "KeyError: 'choices'",
        "AssertionError: the engine's accuracy is too low", "ZeroDivisionError: division by zero"})
    EXPECT_FALSE(Complains(message, "    assert child.wait() == 1\n>   assert accuracy() > 0.8"))
        << message;
}

}  // namespace
}  // namespace rankwatch
