#include "runner/verdict/record/test_names.h"

#include <gmock/gmock.h>

#include "tests/unit/text_format.h"

namespace rankwatch {
namespace {

TEST(StringTable, NumbersEachStringOnceHoweverItGrows) {
  StringTable table;
  EXPECT_FALSE(table.contains(""));
  const auto text = [](size_t number) { return number == 0 ? "" : std::to_string(number); };
  constexpr size_t kCount = 5000;
  for (size_t number = 0; number < kCount; ++number)
    ASSERT_EQ(table.Add(text(number)), std::pair(number, true));
  for (size_t number = 0; number < kCount; ++number) {
    ASSERT_EQ(table.Add(text(number)), std::pair(number, false));
    ASSERT_EQ(table[number], text(number));
    ASSERT_FALSE(table.contains("0" + text(number)));
  }
}

TEST(TestNames, KeepsANameWhetherOrNotItEndsTheId) {
  TestNames names;
  for (const char* text : {R"(id: "a.py::t[1]" classname: "a" name: "t[1]" file: "a.py" line: 7)",
                           R"(id: "a.py" name: "a")", R"(id: "b" name: "longer than b")"}) {
    auto name = FromText<pb::TestName>(text);
    names.Add(1, name);
    const pb::TestName kept = names.NameOf(name.id());
    name.clear_id();
    EXPECT_EQ(kept.SerializeAsString(), name.SerializeAsString()) << text;
  }
}

TEST(TestNames, TheFirstWorkerCountsWheneverItIsHeard) {
  TestNames names;
  names.Add(2, FromText<pb::TestName>(R"(id: "only second")"));
  names.Add(2, FromText<pb::TestName>(R"(id: "b" file: "second")"));
  names.AddId(1, "a");
  names.Add(1, FromText<pb::TestName>(R"(id: "b" file: "first")"));
  names.Add(3, FromText<pb::TestName>(R"(id: "b" file: "third")"));
  EXPECT_THAT(names.Ids(), testing::ElementsAre("a", "b", "only second"));
  EXPECT_EQ(names.NameOf("b").file(), "first");
  EXPECT_EQ(names.NameOf("a").ByteSizeLong(), 0);
}

}  // namespace
}  // namespace rankwatch
