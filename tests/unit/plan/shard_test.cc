#include "runner/plan/shard.h"

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "runner/text/input_error.h"

namespace rankwatch {
namespace {

void Add(pb::Plan& plan, const char* name, pb::Framework::Value framework, double duration_s = 0) {
  pb::Entry& entry = *plan.add_entries();
  entry.set_name(name);
  entry.set_framework(framework);
  entry.set_expected_duration_s(duration_s);
}

// Each shard's entry names, with the index of the part where an entry is split.
std::vector<std::string> Shards(const pb::Plan& whole, int count) {
  std::vector<std::string> shards(count);
  for (int index = 0; index < count; ++index) {
    pb::Plan plan = whole;
    ApplyShard(plan, ParseShard(std::to_string(index + 1) + "/" + std::to_string(count)));
    for (const pb::Entry& entry : plan.entries()) {
      shards[index] += entry.name();
      if (entry.shard().count() == count) shards[index] += std::to_string(entry.shard().index());
    }
  }
  return shards;
}

TEST(Shard, CountsFromOne) {
  EXPECT_EQ(ParseShard("2/8").index(), 1);
  EXPECT_EQ(ParseShard("2/8").count(), 8);
  for (const char* text : {"0/8", "9/8", "1/0", "2", "-1/2", "1/2/3", "1/99999999999", ""}) {
    EXPECT_THROW(ParseShard(text), InputError) << text;
  }
}

TEST(Shard, SplitsAnEntryThatWouldBeTheLongestShard) {
  pb::Plan plan;
  Add(plan, "a", pb::Framework::pytest, 100);
  Add(plan, "b", pb::Framework::command, 20);
  Add(plan, "c", pb::Framework::pytest, 10);
  for (int test = 0; test < 49; ++test)
    plan.mutable_entries(0)->mutable_timings()->add_tests()->set_own_s(2);
  EXPECT_EQ(Shards(plan, 2), (std::vector<std::string>{"a0b", "a1c"}));
  ApplyShard(plan, ParseShard("1/2"));
  EXPECT_EQ(plan.entries(0).timings().shard_loads_s(0), 20);
  EXPECT_EQ(plan.entries(0).timings().shard_loads_s(1), 10);
}

TEST(Shard, DealsWholeEntriesInTurn) {
  pb::Plan plan;
  for (const char* name : {"a", "b", "c", "d", "e"}) Add(plan, name, pb::Framework::pytest);
  EXPECT_EQ(Shards(plan, 2), (std::vector<std::string>{"ace", "bd"}));
  EXPECT_EQ(Shards(plan, 1), std::vector<std::string>{"abcde"});
}

TEST(Shard, BalancesByDuration) {
  pb::Plan plan;
  Add(plan, "a", pb::Framework::pytest, 10);
  Add(plan, "b", pb::Framework::pytest);
  Add(plan, "c", pb::Framework::pytest, 100);
  Add(plan, "d", pb::Framework::pytest, 10);
  EXPECT_EQ(Shards(plan, 2), (std::vector<std::string>{"c", "abd"}));
}

TEST(Shard, SplitsEntriesWhenThereAreTooFew) {
  pb::Plan plan;
  Add(plan, "p", pb::Framework::pytest);
  Add(plan, "x", pb::Framework::command);
  Add(plan, "y", pb::Framework::command);
  EXPECT_EQ(Shards(plan, 4), (std::vector<std::string>{"p0x", "p1y", "p2", "p3"}));
}

}  // namespace
}  // namespace rankwatch
