#include "runner/waiver/test_filter.h"

#include <gtest/gtest.h>

#include "tests/unit/waiver/waiver_samples.h"

namespace rankwatch {
namespace {

TEST(TestFilter, FiltersHaveWildcardsButNoBrackets) {
  pb::Sieve rules;
  EXPECT_TRUE(TestFilter(rules, {}).IsOpen());
  rules.add_filters(GlobOfFilter("b?am[12]"));
  const TestFilter test_filter(rules, {});
  EXPECT_FALSE(test_filter.IsOpen());
  EXPECT_TRUE(test_filter.Selects("a.py::test_beam[12]"));
  EXPECT_FALSE(test_filter.Selects("a.py::test_beam1"));
}

TEST(TestFilter, OnlyNamesTestsFilesAndFolders) {
  pb::Entry entry;
  for (const char* name : {"a.py::t", "b.py", "d"}) entry.add_only(name);
  const TestFilter test_filter({}, entry);
  for (const char* id : {"a.py::t", "b.py::C::t", "d/e/c.py::t"})
    EXPECT_TRUE(test_filter.Selects(id)) << id;
  for (const char* id : {"a.py::t[1]", "a.py::u", "dd/c.py::t"})
    EXPECT_FALSE(test_filter.Selects(id)) << id;
}

TEST(TestFilter, AWaiverGoesBeforeARefusalAndThatBeforeASkip) {
  pb::Sieve rules;
  *rules.mutable_waivers() = WaiversIn("a.py::t SKIP\nb.py::t XFAIL\n");
  rules.add_excuses()->set_match("[ac].py::*");
  pb::Excuse& refusal = *rules.add_excuses();
  refusal.set_match("a.py::*");
  refusal.set_kind(pb::Excuse::refused);
  const TestFilter test_filter(rules, {});
  const auto kind = [&](const std::string& id) {
    const std::optional<pb::Excuse> excuse = test_filter.ExcuseOf(id);
    return excuse ? pb::Excuse::Kind_Name(excuse->kind()) : "none";
  };
  EXPECT_EQ(kind("a.py::t"), "waived");
  EXPECT_EQ(kind("a.py::u"), "refused");
  EXPECT_EQ(kind("c.py::t"), "unmet");
  EXPECT_EQ(kind("b.py::t"), "none");
}

}  // namespace
}  // namespace rankwatch
