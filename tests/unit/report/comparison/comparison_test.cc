#include "runner/report/comparison/comparison.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "runner/report/comparison/comparison_markdown.h"
#include "runner/report/comparison/comparison_text.h"
#include "runner/text/input_error.h"
#include "tests/unit/report/samples.h"

namespace rankwatch {
namespace {

using testing::EndsWith;
using testing::HasSubstr;
using testing::Not;

// `labels` are KEY=VALUE.
ComparedRun RunOf(const std::string& text, const std::vector<std::string>& labels = {}) {
  ComparedRun run{"run", Parse<pb::Report>(text)};
  run.report.set_complete(run.report.problems().empty());
  for (const std::string& label : labels) {
    const size_t equals = label.find('=');
    (*run.report.mutable_labels())[label.substr(0, equals)] = label.substr(equals + 1);
  }
  return run;
}

pb::Comparison Compared(const std::string& base, const std::string& now) {
  return CompareRuns(std::vector{RunOf(base)}, std::vector{RunOf(now)},
                     BaselineChoice::kTheOnlyOne);
}

// "ENTRY/ID:CHANGE" of each test and finding, then the exit status.
std::string Changes(const std::string& base, const std::string& now) {
  const pb::Comparison comparison = Compared(base, now);
  std::string text;
  for (const auto* items : {&comparison.tests(), &comparison.findings()}) {
    for (const pb::Comparison::Item& item : *items) {
      text += fmt::format("{}/{}:{} ", item.entry(), item.id(),
                          pb::Comparison::Change::Value_Name(item.change()));
    }
  }
  return text + std::to_string(comparison.exit_status());
}

std::string Ended(std::string_view outcome, std::string_view id = "t",
                  std::string_view entry = "e") {
  return fmt::format("tests {{ id: '{}' entry: '{}' outcome: {} }}", id, entry, outcome);
}

std::string Bug(std::string_view signature, std::string_view id = "t", std::string_view more = "") {
  return fmt::format(
      "findings {{ test: '{}' entry: 'e' cause: segfault summary: 'it died' signature: '{}' {} }}",
      id, signature, more);
}

std::string Crashed(std::string_view signature, std::string_view id = "t") {
  return Ended("crashed", id) + Bug(signature, id);
}

std::string FlakyOf(std::string_view signature) {
  return Ended("flaky attempts { outcome: crashed }") + Bug(signature, "t", "severity: warning");
}

std::string TimedOut() {
  return Ended("timed_out") + "findings { test: 't' entry: 'e' cause: hang signature: 'h' }";
}

constexpr const char* kCutOff = "problems { summary: 'agent 1 vanished' }";

TEST(CompareRuns, OfEveryPairOfOutcomes) {
  const std::vector<std::string> sides = {
      "",           Ended("passed"), Ended("failed"),  Crashed("a"),
      FlakyOf("a"), Ended("waived"), Ended("skipped"), Ended("not_run")};
  // A row for each baseline, a column for each new run, both in the order above.
  const std::vector<std::vector<std::string>> expected = {
      {"", "added", "new_failure", "new_failure", "flaky", "added", "added", "added"},
      {"removed", "", "new_failure", "new_failure", "flaky", "waived", "not_run", "not_run"},
      {"removed", "fixed", "old_failure", "new_failure", "flaky", "waived", "not_run", "not_run"},
      {"removed", "fixed", "new_failure", "old_failure", "flaky", "waived", "not_run", "not_run"},
      {"removed", "", "new_failure", "old_failure", "flaky", "waived", "not_run", "not_run"},
      {"removed", "", "new_failure", "new_failure", "flaky", "", "", ""},
      {"removed", "", "new_failure", "new_failure", "flaky", "waived", "", ""},
      {"removed", "", "new_failure", "new_failure", "flaky", "waived", "", ""}};
  for (size_t row = 0; row < sides.size(); ++row) {
    for (size_t column = 0; column < sides.size(); ++column) {
      const std::string& change = expected[row][column];
      const char* otherwise = sides[column] == Ended("not_run") ? "3" : "0";
      EXPECT_EQ(Changes(sides[row], sides[column]), (change.empty() ? "" : "e/t:" + change + " ") +
                                                        (change == "new_failure" ? "1" : otherwise))
          << sides[row] << " then " << sides[column];
    }
  }
}

TEST(CompareRuns, AnyUnknownSignatureIsNew) {
  EXPECT_EQ(Changes(Crashed("a"), Crashed("b")), "e/t:new_failure 1");
  EXPECT_EQ(Changes(FlakyOf("a"), Crashed("b")), "e/t:new_failure 1");
  EXPECT_EQ(Changes(Crashed("a") + Bug("b"), Crashed("b")), "e/t:old_failure 0");
  EXPECT_EQ(Compared(Crashed("a"), Crashed("a") + Bug("b")).tests(0).signature(), "b");
  EXPECT_EQ(Changes(Crashed("a"), Ended("crashed attempts { outcome: failed }") + Bug("a")),
            "e/t:new_failure 1");
  EXPECT_EQ(Changes(Crashed("a"), Crashed("a") + "stress { entry: 'e' kinds { test: 't' } }"),
            "e/t:new_failure 1");
}

TEST(CompareRuns, ARetryThatRepeatsItsSignatureIsNothingNew) {
  for (const std::string outcome : {"crashed", "failed"}) {
    EXPECT_EQ(Changes(Ended(outcome) + Bug("a"),
                      Ended(fmt::format("{0} attempts {{ outcome: {0} }}", outcome)) + Bug("a")),
              "e/t:old_failure 0");
  }
}

TEST(CompareRuns, WhatAWaiverHidIsNewWithoutIt) {
  const std::string waived = Ended("waived unwaived_outcome: crashed") +
                             Bug("a", "t", "severity: warning waiver { line: 1 }");
  EXPECT_EQ(Changes(waived, Crashed("a")), "e/t:new_failure 1");
  EXPECT_EQ(Changes(waived, Ended("passed")), "e/t:fixed 0");
}

TEST(CompareRuns, PlainFailures) {
  const std::string stuck = "findings { test: 't' entry: 'e' cause: rank_failed signature: 'r' }";
  EXPECT_EQ(Changes(Ended("failed"), Ended("failed") + stuck), "e/t:old_failure 0");
  const std::string flaky = Ended("flaky attempts { outcome: failed message: 'port in use' }");
  EXPECT_EQ(Changes(flaky, Ended("failed message: 'port in use'")), "e/t:old_failure 0");
  EXPECT_EQ(Changes(flaky, Ended("failed message: 'wrong sum'")), "e/t:new_failure 1");
}

TEST(CompareRuns, EntriesMayBeRenamedOrShareAnId) {
  EXPECT_EQ(Changes(Ended("failed", "t", "old"), Ended("failed", "t", "new")),
            "new/t:old_failure 0");
  const std::string base = Ended("failed", "t", "tp2") + Ended("passed", "t", "tp4");
  EXPECT_EQ(Changes(base, Ended("passed", "t", "tp2") + Ended("failed", "t", "tp4")),
            "tp2/t:fixed tp4/t:new_failure 1");
  EXPECT_EQ(Changes(base, Ended("passed", "t", "x4") + Ended("failed", "t", "x2")),
            "x2/t:old_failure 0");
  EXPECT_EQ(Changes(base, Ended("failed", "t", "x2") + Ended("failed", "t", "x4")),
            "x2/t:old_failure x4/t:new_failure 1");
  EXPECT_EQ(Changes(base, Ended("passed", "t", "tp4")), "tp2/t:removed 0");
}

TEST(CompareRuns, AFileOrAnEntryStandsForItsTests) {
  const std::string inner = Ended("passed", "a.py::t");
  EXPECT_EQ(Changes(Ended("failed", "a.py"), inner), "e/a.py::t:added e/a.py:fixed 0");
  EXPECT_EQ(Changes(inner, Ended("failed", "a.py")), "e/a.py:new_failure e/a.py::t:not_run 1");
  EXPECT_EQ(Changes(inner + Ended("failed", "e"), inner), "e/e:fixed 0");
  EXPECT_EQ(Changes(Ended("failed"), Ended("skipped", "e")), "e/e:added e/t:not_run 0");
  EXPECT_EQ(Changes(Ended("failed"), Ended("waived", "e")), "e/e:added e/t:waived 0");
}

TEST(CompareRuns, ErrorsWithNoTestCount) {
  const std::string green = Ended("passed");
  EXPECT_EQ(Changes(green, green + Bug("a", "") + Bug("a", "")), "e/:new_failure 1");
  EXPECT_EQ(Changes(green + Bug("a", ""), green + Bug("a", "")), "e/:old_failure 0");
  EXPECT_EQ(Changes(green + Bug("a", ""), green + Bug("b", "")), "e/:new_failure e/:fixed 1");
  EXPECT_EQ(Changes(green + Bug("a", ""), green + kCutOff), "e/:not_run 3");
  EXPECT_EQ(Changes(green + Bug("a", ""), green + Ended("not_run", "u")), "e/u:added e/:not_run 3");
  EXPECT_EQ(Changes(green, green + Bug("a", "", "severity: warning")), "0");
}

TEST(CompareRuns, AnOldFailureExcusesNoTestThatItKeptFromRunning) {
  const std::string stopped = Ended("failed") + Ended("not_run", "u");
  EXPECT_EQ(Changes(stopped, stopped), "e/t:old_failure 3");
  EXPECT_EQ(Compared(stopped, stopped).cells(0).status(), pb::Comparison::Status::infrastructure);
  EXPECT_EQ(Compared(Ended("passed"), stopped).exit_status(), 1);
}

TEST(CompareRuns, AnIncompleteRunIsNeverWell) {
  const std::string lost = kCutOff + std::string("findings { cause: lost_agent }");
  EXPECT_EQ(Changes(Ended("failed"), lost), "e/t:not_run 3");
  EXPECT_EQ(Changes(Ended("passed"), Ended("failed") + lost), "e/t:new_failure 1");
  EXPECT_THAT(ComparisonText(Compared(Ended("passed"), Ended("passed") + lost), {}),
              EndsWith("INCOMPLETE the run - agent 1 vanished\n"
                       "the run is incomplete, no new failure in what ran; 1 passed\n"));
}

TEST(ComparisonText, HasNewFailuresFirstAndTheEnvironmentWithoutItsNoise) {
  const std::string base =
      Ended("passed") + Crashed("a", "u") + Ended("failed message: 'no'", "v") + R"pb(
    libraries { name: "NCCL" version: "2.28.9" path: "/a/libnccl.so.2" }
    libraries { name: "cuBLAS" version: "13.1" path: "/tmp/1/libcublas.so.13" }
    nodes {
      host: "a"
      gpus { uuid: "1" name: "B200" arch: "sm100" memory_bytes: 2147483648 }
      facts { name: "nccl" presence: present value: "2.28.9" }
      facts { name: "/dev/gdrdrv" presence: present }
      facts { name: "driver" presence: present value: "580" detail: "here" }
    }
  )pb";
  const std::string now = Crashed("a") + Crashed("a", "u") + Ended("passed", "v") + R"pb(
    libraries { name: "NCCL" version: "2.30.7" path: "/b/libnccl.so.2" }
    libraries { name: "cuBLAS" version: "13.1" path: "/tmp/2/libcublas.so.13" }
    nodes {
      host: "b"
      gpus { uuid: "2" name: "B200" arch: "sm100" memory_bytes: 2147400000 }
      facts { name: "nccl" presence: present value: "2.30.7" }
      facts { name: "/dev/gdrdrv" presence: absent }
      facts { name: "driver" presence: present value: "580" detail: "there" }
      facts { name: "nccl_gin" presence: present }
    }
    nodes {
      host: "b"
      key: "an entry"
      facts { name: "nccl" presence: absent }
    }
  )pb";
  EXPECT_EQ(ComparisonText(Compared(base, now), {}), R"(NEW  t
  it died
  cause      segfault, signature a
  entry      e
  before     passed in the baseline
  known      the baseline has this signature in
             u

CHANGED    NCCL 2.28.9 → 2.30.7 - now /b/libnccl.so.2
CHANGED    /dev/gdrdrv present → absent
OLD        u - it died
FIXED      v - failed in the baseline: no
1 new failure; 1 old failure, 1 fixed, 1 passed
)");
}

TEST(ComparisonMarkdown, HasACellOfEachStatus) {
  std::vector<ComparedRun> bases;
  for (const char* gpu : {"gpu=A100", "gpu=B200", "gpu=H100"}) {
    for (const char* cuda : {"cuda=12", "cuda=13"}) {
      const bool red = bases.size() == 1;
      bases.push_back(RunOf(Ended(red ? "failed" : "passed"), {gpu, cuda, "commit=1"}));
    }
  }
  const std::vector runs = {RunOf(Ended("passed"), {"gpu=A100", "cuda=12", "commit=2"}),
                            RunOf(Ended("failed"), {"gpu=A100", "cuda=13", "commit=2"}),
                            RunOf(Ended("passed", "u"), {"gpu=B200", "cuda=12", "commit=2"}),
                            RunOf(Crashed("a"), {"gpu=B200", "cuda=12", "commit=2"}),
                            RunOf(TimedOut(), {"gpu=B200", "cuda=13", "commit=2"}),
                            RunOf(kCutOff, {"gpu=H100", "cuda=12", "commit=2"})};
  const pb::Comparison comparison = CompareRuns(bases, runs, BaselineChoice::kByLabels);
  EXPECT_THAT(ComparisonMarkdown(comparison, {}), HasSubstr(R"(
| `gpu` | `cuda` `12` | `cuda` `13` |
| --- | --- | --- |
| `A100` | ✅ pass | ⚠️ old failure (1) |
| `B200` | ❌ **new failure** (1) | ⏱️ **timeout** (1) |
| `H100` | 🚧 **infrastructure** | ➖ not run |

#### New failures

- **`segfault`** in `t` on `gpu=B200 cuda=12`
  - `it died`
)"));
  EXPECT_THAT(ComparisonMarkdown(comparison, {.rows = "cuda"}),
              HasSubstr("| `cuda` | `gpu` `A100` |"));
  EXPECT_THROW(ComparisonMarkdown(comparison, {.rows = "gpus"}), InputError);
  EXPECT_THROW(ComparisonMarkdown(comparison, {.rows = "gpu", .columns = "gpu"}), InputError);
}

TEST(CompareRuns, ABaselineExcusesNoFailureUnderOtherLabels) {
  const std::vector bases = {RunOf(Ended("failed"), {"gpu=B200"})};
  const std::vector runs = {RunOf(Ended("failed"), {"gpu=B200"}),
                            RunOf(Ended("failed"), {"gpu=H100"})};
  const pb::Comparison comparison = CompareRuns(bases, runs, BaselineChoice::kByLabels);
  EXPECT_EQ(comparison.cells(0).status(), pb::Comparison::Status::old_failure);
  EXPECT_EQ(comparison.cells(1).status(), pb::Comparison::Status::new_failure);
  EXPECT_THAT(comparison.cells(1).notes(0), HasSubstr("no baseline"));
  EXPECT_EQ(CompareRuns(bases, runs, BaselineChoice::kTheOnlyOne).exit_status(), 0);
}

TEST(ComparisonMarkdown, FitsACommentAndKeepsEachBug) {
  const std::string wide(400, 'x');
  std::vector<ComparedRun> runs;
  for (int cell = 0; cell < 300; ++cell) {
    const std::string id = std::to_string(cell) + wide;
    runs.push_back(RunOf(Crashed(cell == 299 ? "rare" : "wide", id) + Ended("flaky", id + "f") +
                             fmt::format("problems {{ summary: '{}' }}", id),
                         {"gpu=" + id}));
  }
  const pb::Comparison comparison =
      CompareRuns(std::vector{RunOf(Ended("failed"))}, runs, BaselineChoice::kTheOnlyOne);
  for (const MatrixAxes& axes : {MatrixAxes{}, MatrixAxes{.columns = "gpu"}}) {
    const std::string text = ComparisonMarkdown(comparison, axes);
    EXPECT_LT(text.size(), 65536);
    EXPECT_THAT(text, HasSubstr("signature: `rare`"));
    EXPECT_THAT(text, HasSubstr(" more; `rankwatch compare --json` has all\n"));
    EXPECT_THAT(text, Not(HasSubstr(wide)));
  }
}

}  // namespace
}  // namespace rankwatch
