#include "runner/verdict/results/failure_site.h"

#include <gtest/gtest.h>

namespace rankwatch {
namespace {

std::string SiteOfDetails(const std::string& message, const std::string& details) {
  pb::TestFailed failure;
  failure.set_message(message);
  failure.set_details(details);
  const pb::FailureSite site = SiteOfFailure(failure);
  return site.exception() + "|" + site.place() + "|" + site.code();
}

TEST(FailureSite, OfGoogleTestIsItsExpectationWithoutValues) {
  EXPECT_EQ(SiteOfDetails("Expected equality",
                          "a/b.cc:7: Failure\nExpected equality of these values:\n  Name(3)\n    "
                          "Which is: \"x\"\n"),
            "|b.cc|Expected equality of these values:\n  Name(3)");
  EXPECT_EQ(SiteOfDetails("Expected: ",
                          "b.cc:9: Failure\nExpected: (score) > (0.8), actual: 0.7 vs 0.8\n"),
            "|b.cc|Expected: (score) > (0.8)");
  EXPECT_EQ(SiteOfDetails("Value of: ", "b.cc:9: Failure\nValue of: ok\n  Actual: false\n"),
            "|b.cc|Value of: ok");
}

TEST(FailureSite, OfACommandIsItsLastException) {
  EXPECT_EQ(SiteOfDetails("exited with status 1",
                          "Traceback (most recent call last):\n  File \"a\", line "
                          "1\ntorch.OutOfMemoryError: 2 GiB\nbye\n"),
            "OutOfMemoryError||");
  EXPECT_EQ(SiteOfDetails("exited with status 1", "no words of Python's"), "||");
}

}  // namespace
}  // namespace rankwatch
