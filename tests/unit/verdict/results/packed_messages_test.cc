#include "runner/verdict/results/packed_messages.h"

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "proto/report.pb.h"

namespace rankwatch {
namespace {

TEST(PackedMessages, GivesEachBackHoweverMuchItSharesWithTheOneBefore) {
  const std::string long_id(200'000, 'a');
  const std::vector<std::string> ids = {"",    "",    "aa",    "aa",    "aaa",         "a", "aba",
                                        "aca", "bca", long_id, long_id, long_id + "b", ""};
  PackedMessages<pb::TestResult> packed;
  EXPECT_TRUE(packed.begin() == packed.end());
  for (const std::string& id : ids) {
    pb::TestResult test;
    test.set_id(id);
    packed.push_back(test);
    EXPECT_TRUE(packed.back().id() == id);
  }
  std::vector<std::string> read;
  for (const pb::TestResult& test : packed) read.push_back(test.id());
  EXPECT_TRUE(read == ids);
}

}  // namespace
}  // namespace rankwatch
