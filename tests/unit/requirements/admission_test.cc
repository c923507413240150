#include "runner/requirements/admission.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gmock/gmock.h>
#include <google/protobuf/text_format.h>

#include "runner/requirements/probe_requests.h"

namespace rankwatch {
namespace {

pb::Plan PlanOfEntries(const std::string& text) {
  pb::Plan plan;
  EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(text, &plan));
  return plan;
}

// Nodes n1, n2, … with a GPU each, whose `imex` is present, absent or undetermined by a letter of
// `answers`. The result is "run HOSTS", "unmet" or "refused", and the same for each excused test.
std::string Admitted(const std::string& answers, const std::string& keys, bool strict = false) {
  pb::Plan plan = PlanOfEntries("entries { " + keys + " }");
  plan.set_strict_requirements(strict);
  std::vector<pb::NodeFacts> nodes;
  for (const char answer : answers) {
    pb::NodeFacts& node = nodes.emplace_back();
    EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(
        fmt::format("host: 'n{}' facts {{ name: 'gpu' presence: present number: 1 }} "
                    "facts {{ name: 'infiniband' presence: absent }} "
                    "facts {{ name: 'imex' presence: {} }}",
                    nodes.size(), std::string_view("-pau").find(answer)),
        &node));
  }
  const Admission admission = Admit(plan, plan.entries(0), nodes);
  if (admission.excuse) return pb::Excuse::Kind_Name(admission.excuse->kind());
  std::string text = "run";
  for (const std::string& host : admission.hosts) text += " " + host;
  for (const pb::Excuse& test : admission.tests)
    text += "; " + test.match() + " " + pb::Excuse::Kind_Name(test.kind());
  return text;
}

std::string NeedsImex() { return "requirements { capabilities: 'imex' } "; }
std::string TwoGpuRanks() { return "ranks: 2 gpus { kind: COUNT count: 1 } "; }

TEST(Admit, RunsWhereItIsMet) {
  EXPECT_EQ(Admitted("pp", NeedsImex()), "run");
  EXPECT_EQ(Admitted("apu", NeedsImex(), true), "run n2");
  EXPECT_EQ(Admitted("u", ""), "run");
}

TEST(Admit, SkipsOnlyWhatNoBrokenProbeMightHaveLetRun) {
  EXPECT_EQ(Admitted("aa", NeedsImex()), "unmet");
  EXPECT_EQ(Admitted("aa", NeedsImex(), true), "refused");
  EXPECT_EQ(Admitted("au", NeedsImex()), "refused");
  EXPECT_EQ(Admitted("", NeedsImex()), "refused");
  EXPECT_EQ(Admitted("u", "requirements { capabilities: ['infiniband', 'imex'] }"), "refused");
}

TEST(Admit, TooFewNodesThatMeetItAreAsNone) {
  EXPECT_EQ(Admitted("pap", NeedsImex() + TwoGpuRanks()), "run n1 n3");
  EXPECT_EQ(Admitted("pa", NeedsImex() + TwoGpuRanks()), "unmet");
  EXPECT_EQ(Admitted("pa", NeedsImex() + TwoGpuRanks(), true), "refused");
  EXPECT_EQ(Admitted("pu", NeedsImex() + TwoGpuRanks()), "refused");
  EXPECT_EQ(Admitted("p", NeedsImex() + TwoGpuRanks(), true),
            "run");  // The scheduler says why not.
}

TEST(Admit, GoesWhereItsTestsCanRunIfItFitsThere) {
  const std::string tests =
      "test_requirements { match: 'ib' requirements { capabilities: 'infiniband' } } "
      "test_requirements { match: 'x' " +
      NeedsImex() + "} ";
  EXPECT_EQ(Admitted("ap", tests), "run n2; ib unmet");
  EXPECT_EQ(Admitted("ap", tests + TwoGpuRanks()), "run; ib unmet; x unmet");
  EXPECT_EQ(Admitted("up", tests + TwoGpuRanks()), "run; ib unmet; x refused");
}

// "WRAPPER | PROGRAMS" of the request for a command.
std::string ProbedAs(const std::string& command, int pytest_word = 0) {
  pb::Plan plan =
      PlanOfEntries("entries { requirements { nccl: '2' } command: [" + command + "] }");
  pb::Entry& entry = *plan.mutable_entries(0);
  if (pytest_word > 0) entry.set_framework(pb::Framework::pytest);
  entry.set_pytest_word(pytest_word);
  const pb::ProbeRequest request = ProbesFor(plan).at(1);
  return fmt::format("{} | {}", fmt::join(request.wrapper(), " "),
                     fmt::join(request.programs(), " "));
}

TEST(ProbesFor, KeepsWhatShapesTheEnvironmentAndStartsNoLauncher) {
  EXPECT_EQ(ProbedAs("'mpirun', '-n', '4', 'env', 'A=1', 'pytest', 'x.py'", 5),
            "env A=1 | mpirun 4 pytest");
  EXPECT_EQ(ProbedAs("'python3', '-s', '-m', 'pytest', 'x.py'", 3), " | python3 -s");
  EXPECT_EQ(ProbedAs("'uv', 'run', '-p', 'python3.12', 'pytest'", 4),
            "uv run -p python3.12 | pytest");
  EXPECT_EQ(ProbedAs("'uv', 'run', '-m', 'pytest'", 3), "uv run | python");
  EXPECT_EQ(ProbedAs("'conda', 'run', '-n', 'e', 'python', 'x.py'"), "conda run -n e | python");
  EXPECT_EQ(ProbedAs("'uv', 'run', '--frozen', 'mpirun', 'python'"),
            "uv run --frozen | mpirun python");
  EXPECT_EQ(ProbedAs("'uv', 'run', '--with', 'a', 'bench', 'b'"), "uv run --with a | bench b");
  EXPECT_EQ(ProbedAs("'env'"), "env | ");
}

TEST(ProbesFor, AsksOnceForEntriesThatAreAlike) {
  const std::vector<pb::ProbeRequest> requests = ProbesFor(PlanOfEntries(R"(
      entries { command: 'a' }
      entries { command: 'b' env { key: 'B' } requirements { arch: 'sm90' devices: '/dev/gdrdrv' } }
      entries { command: ['pytest', 'c'] framework: pytest requirements { nccl: '2' } }
      entries { command: ['pytest', 'd'] framework: pytest
                test_requirements { requirements { capabilities: 'nccl_gin' } } })"));
  ASSERT_EQ(requests.size(), 2);
  EXPECT_EQ(requests[0].ByteSizeLong(), 0);
  EXPECT_THAT(requests[1].facts(), testing::ElementsAre("nccl", "nccl_gin"));
}

}  // namespace
}  // namespace rankwatch
