#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "runner/plan/plan.h"
#include "tests/unit/plan/input_folder.h"

namespace rankwatch {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr const char* kTestDb = R"(version: 0.0.1
one:
- condition:
    ranges: {system_gpu_count: {gte: 4, lte: 4}}
    wildcards: {gpu: ['*b200*', '*b300*'], linux_distribution_name: ubuntu*}
    terms: {stage: pre_merge, supports_fp8: true}
  tests:
  - a.py TIMEOUT (2)  # slow
- condition:
    ranges: {system_gpu_count: {gt: 4}}
    terms: {stage: post_merge, flavour: [x, y]}
  tests:
  - b.py
  - a.py
two:
- tests: [c.py]
  condition: {wildcards: {gpu: '*h100*'}, terms: {stage: pre_merge}}
)";

class TestLists : public InputFolder {
 protected:
  pb::Plan PlanOf(const std::string& text, const std::vector<std::string>& command = {"pytest"},
                  const std::vector<std::string>& matches = {}) {
    WriteProgram(folder() / "bin/pytest");
    Write("list", text);
    return PlanTestLists({"list"}, matches, command, options_);
  }

  std::vector<std::string> ArgumentsFor(const std::string& line,
                                        const std::vector<std::string>& command = {"pytest"}) {
    const pb::Entry entry = PlanOf(line, command).entries(0);
    return {entry.command().begin() + std::ssize(command), entry.command().end()};
  }

  std::string Chosen(const std::vector<std::string>& matches, const std::string& text = kTestDb) {
    std::string names;
    const std::string refusal = Refusal([&] {
      const pb::Plan plan = PlanOf(text, {"pytest"}, matches);
      for (const pb::Entry& entry : plan.entries()) names += entry.name().front();
    });
    return names.empty() ? refusal : names;
  }

  PlanOptions& options() { return options_; }

 private:
  PlanOptions options_;
};

TEST_F(TestLists, KeepOrderAndMarks) {
  options().timeout_s = 30;
  const pb::Plan plan =
      PlanOf("# first\nb.py TIMEOUT (9) ISOLATION\na.py XFAIL (bug)\nb.py TIMEOUT (2)\n");
  ASSERT_EQ(plan.entries_size(), 2);
  EXPECT_EQ(plan.entries(0).name(), "b.py");
  EXPECT_EQ(plan.entries(0).origin(), "list:2");
  EXPECT_EQ(plan.entries(0).timeout_s(), 120);
  EXPECT_TRUE(plan.entries(0).isolate());
  EXPECT_EQ(plan.entries(1).timeout_s(), 30);
  EXPECT_FALSE(plan.entries(1).isolate());
  ASSERT_EQ(plan.waivers_size(), 1);
  EXPECT_EQ(plan.waivers(0).line(), 3);
}

TEST_F(TestLists, SplitOptionsAsAShellAndLeaveIdsWhole) {
  EXPECT_THAT(ArgumentsFor(R"x(d e -k "not (x or y)" -m 'a b' --deselect="d/a b.py")x"),
              ElementsAre("d", "e", "-k", "not (x or y)", "-m", "a b", "--deselect=d/a b.py"));
  for (const std::string id : {R"(a.py::t[it's "x" \n (1, 2) $y])", "a.py::t[a] b]", "a.py::t[[ x]",
                               "a.py::t[-k x]", "a.py::t[[1, 2] [3]]"}) {
    EXPECT_THAT(ArgumentsFor(id + " -k x TIMEOUT (1)"), ElementsAre(id, "-k", "x"));
    EXPECT_THAT(ArgumentsFor(id + " b.py::t[1]"), ElementsAre(id, "b.py::t[1]"));
  }
  EXPECT_THAT(ArgumentsFor("d -m a", {"pytest", "-m", "not b"}),
              ElementsAre("d", "-m", "a", "-m", "(not b) and (a)"));
  EXPECT_THAT(Refusal([&] { PlanOf("\nd -k \"x"); }), HasSubstr("list:2: "));
}

TEST_F(TestLists, GiveGoogleTestAFilter) {
  options().framework = pb::Framework::gtest;
  EXPECT_THAT(ArgumentsFor("A.B C.* --gtest_repeat=2"),
              ElementsAre("--gtest_repeat=2", "--gtest_filter=A.B:C.*"));
  EXPECT_THAT(Refusal([&] { PlanOf("A.B", {"pytest", "--gtest_filter=A.*"}); }),
              HasSubstr("--filter"));
}

TEST_F(TestLists, HeedPlatforms) {
  const pb::Plan plan =
      PlanOf("full:H100/a.py\nfull:sm90/b.py\nfull:sm100/b.py\nfull:sm90/c.py\nc.py");
  ASSERT_EQ(plan.entries_size(), 2);
  EXPECT_THAT(plan.entries(0).requirements().arch(), ElementsAre("sm100", "sm90"));
  EXPECT_FALSE(plan.entries(1).has_requirements());
  EXPECT_THAT(Refusal([&] { PlanOf("full:H100/a.py"); }), HasSubstr("--platform H100"));
}

TEST_F(TestLists, ChooseBlocksOfATestDb) {
  EXPECT_EQ(Chosen({}), "abc");
  EXPECT_EQ(Chosen({"stage=post_merge"}), "ba");
  EXPECT_EQ(Chosen({"gpu=NVIDIA GB300", "system_gpu_count=4", "supports_fp8=True", "cpu=x86_64"}),
            "a");
  EXPECT_EQ(Chosen({"system_gpu_count=8", "flavour=y"}), "bac");
  EXPECT_EQ(Chosen({"gpu=B200", "gpu=H100", "stage=pre_merge"}), "ac");
  EXPECT_EQ(Chosen({"context=two"}), "c");
}

TEST_F(TestLists, SayWhyAChoiceFails) {
  EXPECT_EQ(Chosen({"gpu=A10", "system_gpu_count=2"}),
            "--match meets no condition:\n  list:9 needs system_gpu_count>4\n  list:16 needs "
            "gpu=*h100*\n  list:3 needs system_gpu_count=4, gpu=*b200*|*b300*");
  EXPECT_THAT(Chosen({"stgae=x"}), HasSubstr("did you mean 'stage'?"));
  EXPECT_THAT(Chosen({"stage"}), HasSubstr("KEY=VALUE"));
  EXPECT_THAT(Chosen({"system_gpu_count=four"}), HasSubstr("must be a number"));
  EXPECT_THAT(Chosen({"stage=x"}, "a.py"), HasSubstr("the lists have none"));
  EXPECT_THAT(Chosen({"context=a"}, "a:\n- tests: [x]\nb:\n- tests:\n  - y TIMEOUT (z)"),
              HasSubstr("list:5: TIMEOUT"));
  EXPECT_THAT(Chosen({}, "a:\n- condition: {term: {}}\n  tests: [x]"),
              HasSubstr("list:2: unknown key 'term'"));
}

TEST_F(TestLists, NameFilesThatAreNoLists) {
  using namespace std::string_literals;
  EXPECT_EQ(Chosen({}, "# nothing\n"), "list: no test is listed");
  EXPECT_THAT(Chosen({}, "\177ELF\0"s), HasSubstr("binary"));
  EXPECT_EQ(Chosen({}, std::string(3 << 20, '\n')), "list: is larger than the limit of 2 MiB");
  std::string many;
  for (int i = 0; i <= 10'000; ++i) many += std::to_string(i) + ".py\n";
  EXPECT_THAT(Chosen({}, many), HasSubstr("list:10001: the lists have more than the limit"));
}

TEST_F(TestLists, WaiverFilesFollowThoseOfTheSuite) {
  WriteProgram("bin/pytest");
  Write("ci/suite.yaml", "waives: own.txt\nentries: [{command: pytest}]");
  Write("ci/own.txt", "a.py SKIP\n");
  Write("more.txt", "full:H100/b.py SKIP\nb.py SIGNATURE (9f2c41d0)\nb.py\nc.py XFAIL\n");
  options().waiver_files = {"more.txt"};
  const pb::Plan plan = PlanSuite("ci/suite.yaml", options());
  std::vector<std::string> places;
  for (const pb::Waiver& waiver : plan.waivers())
    places.push_back(waiver.file() + ":" + std::to_string(waiver.line()));
  EXPECT_THAT(places, ElementsAre("ci/own.txt:1", "more.txt:2", "more.txt:4"));
  Write("more.txt", "b.py SKIP\nfull:H100/b.py\n");
  EXPECT_THAT(Refusal([&] { PlanCommand({"pytest"}, options()); }), HasSubstr("more.txt:2: "));
}

}  // namespace
}  // namespace rankwatch
