#include "runner/waiver/waiver_index.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <array>

#include "tests/unit/dice.h"
#include "tests/unit/waiver/waiver_samples.h"

namespace rankwatch {
namespace {

using testing::ElementsAre;

int LineOf(const pb::Waiver* waiver) { return waiver == nullptr ? 0 : waiver->line(); }

TEST(NamesOfTest, WidenDownToTheFile) {
  EXPECT_THAT(NamesOfTest("d/a.py::C::t[x::y[0]]"),
              ElementsAre("d/a.py::C::t[x::y[0]]", "d/a.py::C::t", "d/a.py::C", "d/a.py"));
  EXPECT_THAT(NamesOfTest("d[1]/a.py::t"), ElementsAre("d[1]/a.py::t", "d[1]/a.py"));
  EXPECT_THAT(NamesOfTest("Beams/Width.Fits/1"),
              ElementsAre("Beams/Width.Fits/1", "Beams/Width.Fits"));
  EXPECT_THAT(NamesOfTest("Typed/0.Fits"), ElementsAre("Typed/0.Fits"));
}

TEST(NamesOfTest, StartFromTheRootOrTheWorkingFolder) {
  EXPECT_THAT(NamesOfTest("a.py::t", "unit"),
              ElementsAre("a.py::t", "unit/a.py::t", "a.py", "unit/a.py"));
  EXPECT_THAT(NamesOfTest("x/y/a.py", "../..::x/y"), ElementsAre("x/y/a.py", "a.py"));
  EXPECT_THAT(NamesOfTest("x/z/a.py", "../..::x/y"), ElementsAre("x/z/a.py", "../z/a.py"));
}

TEST(WaiverIndex, TakesTheNarrowestNameAndItsLastLine) {
  const WaiverIndex index(WaiversIn(
      "a.py::C::t[1] SKIP\na.py::C::t SKIP\na.py::C::t XFAIL\na.py SKIP\nd SKIP\nb.py::t* SKIP\n"
      "* SKIP\nc.py SIGNATURE (9f2c41d0)\nd -k \"not x\" SKIP"));
  EXPECT_EQ(LineOf(index.OfTest("a.py::C::t[1]")), 1);
  EXPECT_EQ(LineOf(index.OfTest("a.py::C::t[12]")), 3);
  EXPECT_EQ(LineOf(index.OfTest("a.py::C::t2")), 4);
  for (const char* id : {"d/a.py::t", "b.py::test", "c.py::t", "A.py::t"})
    EXPECT_EQ(LineOf(index.OfTest(id)), 0) << id;
  EXPECT_EQ(LineOf(index.OfEntry("d -k \"not x\"")), 9);
  EXPECT_EQ(LineOf(index.OfEntry("d -k 'not x'")), 0);
}

TEST(WaiverIndex, KnowsBothSpellingsOfAUnitTestLine) {
  const WaiverIndex index(
      WaiversIn("unittest/d -k \"x\" SKIP\n"
                "test_unittests.py::test_unittests_v2[unittest/e] SKIP"));
  EXPECT_EQ(LineOf(index.OfTest("test_unittests.py::test_unittests_v2[unittest/d -k \"x\"]")), 1);
  EXPECT_EQ(LineOf(index.OfEntry("unittest/e")), 2);
}

TEST(WaiverIndex, ToleratesASignatureOnlyWhereItIsNamed) {
  const WaiverIndex index(
      WaiversIn("a.py::t SIGNATURE (9f2c41d0)\na.py::t SIGNATURE (00000001)\n"
                "comm SIGNATURE (9f2c41d0)\n* SIGNATURE (00000002)\nb.py SKIP"));
  EXPECT_EQ(LineOf(index.OfFinding(CrashIn("a.py::t[1]"))), 1);
  EXPECT_EQ(LineOf(index.OfFinding(CrashIn("a.py::t", "unit", "00000001"))), 2);
  EXPECT_EQ(LineOf(index.OfFinding(CrashIn("a.py::t", "unit", "00000003"))), 0);
  EXPECT_EQ(LineOf(index.OfFinding(CrashIn("b.py::t"))), 0);
  EXPECT_EQ(LineOf(index.OfFinding(CrashIn("", "comm"))), 3);
  EXPECT_EQ(LineOf(index.OfFinding(CrashIn("b.py::t", "unit", "00000002"))), 4);
  pb::Finding inner = CrashIn("inner.py::t");
  inner.add_outer_tests("a.py::t");
  EXPECT_EQ(LineOf(index.OfFinding(inner)), 1);
}

TEST(WaiversOfPlatform, CompareWholeNamesAndTheFirstGpu) {
  pb::Plan plan;
  *plan.mutable_waivers() = WaiversIn(
      "a SKIP\nfull:B200/b SKIP\nfull:DGX_B200/c SKIP\n"
      "full:b200/d SKIP\nfull:sm100/e SKIP\nfull:sm90/f SKIP");
  plan.add_platforms("B200");
  std::array<pb::NodeFacts, 2> nodes;
  nodes[1].add_gpus()->set_arch("sm100");
  nodes[1].add_gpus()->set_arch("sm90");
  std::string names;
  for (const pb::Waiver& waiver : WaiversOfPlatform(plan, nodes)) names += waiver.name();
  EXPECT_EQ(names, "abe");
}

TEST(WaiverLineFor, NamesTheNarrowestThatCanBeWritten) {
  EXPECT_EQ(WaiverLineFor(CrashIn("a.py::t[it's (1, 2)]")),
            "a.py::t[it's (1, 2)] SIGNATURE (9f2c41d0)");
  EXPECT_EQ(WaiverLineFor(CrashIn("a.py::t[#1]")), "a.py::t SIGNATURE (9f2c41d0)");
  EXPECT_EQ(WaiverLineFor(CrashIn("a.py::t"), true), "a.py SIGNATURE (9f2c41d0)");
  EXPECT_EQ(WaiverLineFor(CrashIn("")), "unit SIGNATURE (9f2c41d0)");
  EXPECT_EQ(WaiverLineFor(CrashIn("", "sh -c 'x # y'")), "* SIGNATURE (9f2c41d0)");
}

TEST(WaiverLineFor, ParsesBackToALineThatMatches) {
  Dice dice(1);
  const auto noise = [&] {
    std::string text;
    for (int count = dice.Below(7); count > 0; --count) {
      text +=
          dice.OneIn(4)
              ? dice.Word({" SKIP", " XFAIL (x)", " TIMEOUT (1)", " ISOLATION",
                           " SIGNATURE (00000000)", "full:", "\u00A0", "\uFEFF"})
              : dice.Word({"a",  "b.py", "::", "[",  "]", "(",  ")", " ", " ",  "\"", "'", "#",
                           "\t", "\n",   "\r", "\\", "/", "-k", "é", "%", "${", "*",  ",", "- "});
    }
    return text;
  };
  for (int round = 0; round < 2000; ++round) {
    const pb::Finding finding =
        CrashIn(round % 2 == 0 ? noise() : "a.py::t[" + noise() + "]", noise());
    const std::string line = WaiverLineFor(finding);
    for (const char* reason : {"", " (can't, \"x\" [1] )"}) {
      const Waivers waivers = WaiversIn(line + reason);
      ASSERT_EQ(waivers.size(), 1) << line;
      ASSERT_EQ(waivers[0].platform(), "") << line;
      ASSERT_NE(WaiverIndex(waivers).OfFinding(finding), nullptr) << line << reason;
    }
  }
}

}  // namespace
}  // namespace rankwatch
