#include "runner/journal/name_store.h"

#include <gtest/gtest.h>

#include "tests/unit/text_format.h"

namespace rankwatch {
namespace {

// What is left of a collection of the tests a and b, in a gang that starts as `start` says.
std::string CollectionLeft(NameStore& store, int gang, const std::string& start) {
  std::string left;
  for (const std::string& text : {"gang_started {" + start + "}",
                                  std::string("tests_collected {tests {id: 'a'} tests {id: 'b'}}"),
                                  std::string("gang_ended {}")}) {
    auto event = FromText<pb::Event>(text);
    event.set_gang(gang);
    store.Compact(event);
    left += event.tests_collected().ShortDebugString();
  }
  return left;
}

TEST(NameStore, KeepsOnlyTheFirstCollectionOfEachJob) {
  const std::string whole = R"(tests { id: "a" } tests { id: "b" })";
  NameStore store;
  EXPECT_EQ(CollectionLeft(store, 1, "entry: 'e'"), whole);
  EXPECT_EQ(CollectionLeft(store, 2, "entry: 'e'"), "told_before: 2");
  EXPECT_EQ(CollectionLeft(store, 3, "entry: 'e' job: 1"), whole);
  EXPECT_EQ(CollectionLeft(store, 4, "entry: 'other'"), whole);
  EXPECT_EQ(CollectionLeft(store, 5, "entry: 'e' round: 1"), whole);
}

}  // namespace
}  // namespace rankwatch
