#include <gmock/gmock.h>
#include <google/protobuf/text_format.h>
#include <google/protobuf/util/message_differencer.h>

#include "runner/plan/plan.h"
#include "tests/unit/plan/input_folder.h"

namespace rankwatch {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

class Suite : public InputFolder {
 protected:
  static pb::Plan Plan(const std::string& text, const PlanOptions& options = {}) {
    WriteProgram("bin/pytest");
    Write("s.yaml", text);
    return PlanSuite("s.yaml", options);
  }

  static std::string WhyNot(const std::string& text) {
    return Refusal([&] { Plan(text); });
  }

  // For an entry with `key` on line 3.
  static std::string WhyNotKey(const std::string& key) {
    return WhyNot("entries:\n- command: pytest\n  " + key + "\n");
  }

  void ExpectEntry(const pb::Entry& entry, const std::string& fields) {
    pb::Entry expected;
    ASSERT_TRUE(google::protobuf::TextFormat::ParseFromString(fields, &expected));
    expected.set_directory(folder().string());
    EXPECT_TRUE(google::protobuf::util::MessageDifferencer::Equals(entry, expected))
        << entry.DebugString();
  }
};

TEST_F(Suite, NeedsOnlyACommand) {
  const pb::Plan plan = Plan("entries: [{command: pytest tests}]");
  EXPECT_EQ(plan.name(), "s");
  ExpectEntry(plan.entries(0), R"(name: "pytest tests" command: ["pytest", "tests"]
                                  framework: pytest ranks: 1 jobs: 1)");
}

TEST_F(Suite, ReadsEveryKeyOverTheDefaults) {
  const pb::Plan plan = Plan(R"(
name: dgx
defaults: {timeout: 10m, env: {A: 1, B: 2}, drop_env: [X], gpus: 2}
entries:
  - name: comm
    command: [pytest, tests/comm]
    ranks: 4
    wireup: mpi
    env: {B: "", C: true}
    overrides: [{match: "*slow*", timeout: 1h}]
    jobs: 2
    keep_env: SLURM_*
    drop_env: [Y, Z]
  - {name: é, command: pytest, framework: command, gpus: none, timeout: none, startup_timeout: 1}
)");
  EXPECT_EQ(plan.name(), "dgx");
  ExpectEntry(plan.entries(0), R"(
      name: "comm" command: ["pytest", "tests/comm"] framework: pytest ranks: 4 wireup: mpi
      gpus {kind: COUNT count: 2} timeout_s: 600 startup_timeout_s: 600 jobs: 2
      env [{key: "A" value: "1"}, {key: "B" value: ""}, {key: "C" value: "true"}]
      overrides {match: "*slow*" timeout_s: 3600} keep_env: "SLURM_*" drop_env: ["Y", "Z"])");
  ExpectEntry(plan.entries(1), R"(
      name: "é" command: "pytest" ranks: 1 gpus {kind: HIDDEN} startup_timeout_s: 1 jobs: 1
      env [{key: "A" value: "1"}, {key: "B" value: "2"}] drop_env: "X")");
}

TEST_F(Suite, YieldsToOptions) {
  const pb::Plan plan =
      Plan("entries: [{name: a, command: pytest, ranks: 8, wireup: mpi, timeout: 1h, jobs: 2}]",
           {.timeout_s = 20, .ranks = 2, .wireup = pb::Wireup::none, .jobs = 4});
  ExpectEntry(plan.entries(0), R"(name: "a" command: "pytest" framework: pytest ranks: 2
                                  timeout_s: 20 startup_timeout_s: 20 jobs: 4)");
}

TEST_F(Suite, TakesABomCrlfAnchorsAndMerges) {
  const pb::Plan plan = Plan(
      "\xEF\xBB\xBFx-a: &a {ranks: 2, jobs: 2}\r\nx-b: &b {ranks: 3, gpus: all}\r\nentries:\r\n"
      "- jobs: 5 # why\r\n  <<: [*a, *b]\r\n  command: |\r\n    pytest \\\r\n    -q\r\n---\r\n");
  ExpectEntry(plan.entries(0), R"(name: "pytest -q" command: ["pytest", "-q"] framework: pytest
                                  ranks: 2 wireup: env jobs: 5 gpus {kind: ALL})");
}

TEST_F(Suite, FindsProgramsAsTheEntryWould) {
  WriteProgram("sub/tools/check");
  Write("sub/s.yaml", "entries: [{command: tools/check a}, {command: check, env: {PATH: tools}}]");
  EXPECT_EQ(PlanSuite("sub/s.yaml", {}).entries(1).directory(), folder() / "sub");
  EXPECT_EQ(WhyNot("entries:\n- name: a\n  command: pytst\n"),
            "s.yaml:3: command 'pytst' was not found in PATH; did you mean 'pytest'?");
}

TEST_F(Suite, SuggestsForSlips) {
  EXPECT_EQ(WhyNot("entires: []"), "s.yaml:1: unknown key 'entires'; did you mean 'entries'?");
  EXPECT_EQ(WhyNotKey("timout: 1s"), "s.yaml:3: unknown key 'timout'; did you mean 'timeout'?");
  EXPECT_EQ(WhyNotKey("wireup: MPI"), "s.yaml:3: unknown wireup 'MPI'; did you mean 'mpi'?");
  EXPECT_EQ(WhyNotKey("gpus: al"), "s.yaml:3: unknown gpus 'al'; did you mean 'all'?");
  EXPECT_EQ(
      WhyNotKey("framework: catch2"),
      "s.yaml:3: unknown framework 'catch2'; expected one of: command, pytest, gtest, unittest");
}

TEST_F(Suite, RefusesBadValues) {
  EXPECT_EQ(WhyNotKey("ranks: 1.5"),
            "s.yaml:3: ranks must be a whole number from 1 to 4096, not '1.5'");
  EXPECT_EQ(WhyNotKey("ranks:"),
            "s.yaml:3: expected a single value for 'ranks', but found nothing");
  EXPECT_EQ(WhyNotKey("env: [A=1]"),
            "s.yaml:3: expected keys with values for 'env', but found a list");
  EXPECT_EQ(WhyNotKey("overrides: [{match: a}]"),
            "s.yaml:3: an override needs 'timeout' or 'requires'");
  EXPECT_THAT(WhyNotKey("env: {A=1}"), StartsWith("s.yaml:3: 'A=1' cannot name a variable"));
  EXPECT_THAT(WhyNotKey("timeout: soon"), StartsWith("s.yaml:3: 'soon' is not a duration"));
  EXPECT_THAT(WhyNotKey("name: caf\xE9"), StartsWith("s.yaml:3: this is not UTF-8"));
  EXPECT_THAT(WhyNotKey(R"(name: "a\0")"), HasSubstr("NUL"));
}

TEST_F(Suite, RefusesRepeats) {
  EXPECT_EQ(WhyNotKey("command: pytest"), "s.yaml:3: 'command' is already set on line 2");
  EXPECT_THAT(WhyNot("entries:\n- {name: a, command: pytest}\n- {name: a, command: pytest}"),
              StartsWith("s.yaml:3: the entry on line 2 has the same name"));
}

TEST_F(Suite, RefusesWhatIsNoSuite) {
  EXPECT_EQ(WhyNot(""), "s.yaml:1: 'entries' is missing");
  EXPECT_THAT(WhyNot(","), StartsWith("s.yaml:1: not valid YAML"));
  EXPECT_EQ(WhyNot("entries: []"), "s.yaml:1: the suite has no entries");
  EXPECT_EQ(WhyNot("entries:\n- name: a"), "s.yaml:2: 'command' is missing");
  EXPECT_THAT(WhyNot("name: a\n---\nname: b"), StartsWith("s.yaml:3: a second YAML document"));
  EXPECT_THAT(WhyNotKey("name: \"open"), StartsWith("s.yaml:4: not valid YAML"));
  EXPECT_EQ(Refusal([] { PlanSuite("no.yaml", {}); }),
            "no.yaml: cannot be read: No such file or directory");
  EXPECT_EQ(Refusal([] { PlanSuite("bin", {}); }), "bin: cannot be read: Is a directory");
}

}  // namespace
}  // namespace rankwatch
