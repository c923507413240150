#include "runner/report/junit/junit_case.h"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "proto/causes.h"
#include "runner/report/blocks/finding_block.h"
#include "runner/report/model/test_outcome.h"
#include "runner/report/sections/nccl_sections.h"
#include "runner/report/sections/test_sections.h"
#include "runner/report/text/block.h"
#include "runner/report/text/stack_text.h"

namespace rankwatch {
namespace {

JunitCase::Result JunitResultOf(const pb::TestResult& test) {
  using enum JunitCase::Result;
  if (test.outcome() == pb::Outcome::passed || test.outcome() == pb::Outcome::flaky) return kPassed;
  if (!IsRed(test)) return kSkipped;
  const bool outside_body = test.phase() == pb::Phase::setup ||
                            test.phase() == pb::Phase::teardown ||
                            test.phase() == pb::Phase::collection;
  return test.outcome() == pb::Outcome::failed && !outside_body ? kFailure : kError;
}

// With a blank line between them, where both have text.
std::string JunitParagraphs(const std::string& first, const std::string& second) {
  if (first.empty() || second.empty()) return first + second;
  return first + (first.ends_with('\n') ? "\n" : "\n\n") + second;
}

// Takes the findings of each further try out of `findings`.
std::vector<JunitCase::Rerun> TakeReruns(const pb::TestResult& test,
                                         std::vector<const pb::Finding*>& findings,
                                         const Attribution& attribution) {
  std::vector<JunitCase::Rerun> reruns;
  for (int number = FirstAttemptNumber(test); const pb::Attempt& attempt : test.attempts()) {
    const auto own = std::ranges::stable_partition(findings, [&](const pb::Finding* finding) {
      return (attempt.by_framework() && IsRed(test)) || finding->attempt() != number ||
             InfoOf(finding->cause()).kind == CauseInfo::Kind::kLeak;
    });
    reruns.push_back(
        {.type = own.empty() ? pb::Outcome::Value_Name(attempt.outcome())
                             : pb::Cause::Value_Name(own.front()->cause()),
         .message = attempt.message(),
         .stack_trace = JunitParagraphs(JunitText(own, attribution), attempt.details()),
         .system_out = attempt.output()});
    if (reruns.back().stack_trace.empty()) reruns.back().stack_trace = attempt.message();
    findings.erase(own.begin(), own.end());
    ++number;
  }
  return reruns;
}

void ExplainRedCase(const pb::TestResult& test, Attribution::Findings errors,
                    const Attribution& attribution, JunitCase& test_case) {
  const bool failed = test.outcome() == pb::Outcome::failed;
  if (!errors.empty()) {
    test_case.type = pb::Cause::Value_Name(errors.front()->cause());
    if (!failed || test.message().empty()) test_case.message = errors.front()->summary();
    test_case.text = JunitParagraphs(JunitText(errors, attribution), test.details());
  } else if (!failed) {
    test_case.type = pb::Outcome::Value_Name(test.outcome());
  }
  const auto has_warnings = [](const pb::Finding* error) {
    return !error->nccl_warnings().empty();
  };
  const bool has_more = errors.empty() || !test.nccl_warnings().empty();
  if (!has_more || std::ranges::any_of(errors, has_warnings)) return;
  Block block(Style{});
  AddSection(block, NcclSectionOfTest(test), Detail::kBrief);
  AddSection(block, LibrariesSectionOfTest(test, Detail::kBrief), Detail::kBrief);
  test_case.text = JunitParagraphs(test_case.text, block.text());
}

std::string JunitFacts(const pb::TestResult& test, const Attribution& attribution) {
  if (test.follows().empty() && test.evidence().empty() && test.stacks().empty() &&
      !test.infrastructure())
    return "";
  Block block(Style{});
  if (const pb::Finding* cause = attribution.FollowedBy(test))
    block.Row("follows",
              fmt::format("{} in {}: {}", test.follows(), SubjectOf(*cause), cause->summary()));
  AddSection(block, EvidenceSectionOfTest(test), Detail::kFull);
  AddSection(block, StacksSectionOfTest(test), Detail::kFull);
  return block.text();
}

}  // namespace

JunitCase JunitCaseOf(const pb::TestResult& test, const Attribution& attribution) {
  const bool named = !test.name().empty();
  JunitCase test_case{.classname = named ? test.classname() : test.entry(),
                      .name = named ? test.name() : test.id(),
                      .time_s = test.duration_s(),
                      .result = JunitResultOf(test),
                      .message = test.message(),
                      .text = test.details(),
                      .system_out = test.output()};
  for (const pb::Property& property : test.properties())
    test_case.properties.emplace_back(property.name(), property.value());
  if (test.infrastructure()) test_case.properties.emplace_back("rankwatch.infrastructure", "true");
  const Attribution::Findings all_warnings = attribution.WarningsOf(test);
  std::vector warnings(all_warnings.begin(), all_warnings.end());
  if (IsRed(test)) {
    const Attribution::Findings all_errors = attribution.ErrorsOf(test);
    std::vector errors(all_errors.begin(), all_errors.end());
    test_case.reruns = TakeReruns(test, errors, attribution);
    ExplainRedCase(test, errors, attribution, test_case);
  } else if (test.outcome() == pb::Outcome::flaky) {
    test_case.reruns = TakeReruns(test, warnings, attribution);
    test_case.system_out.clear();  // It is the first try's.
  } else if (test.outcome() == pb::Outcome::waived) {
    test_case.type = "waived";
    test_case.message = GistOf(test);
    test_case.text = JunitParagraphs(test.waiver().text(), test.details());
  } else if (test.outcome() == pb::Outcome::not_run) {
    test_case.type = "not_run";
    if (test.message().empty()) {
      test_case.message = test.running() ? "was running when this report was made" : "was not run";
    }
  }
  test_case.text = JunitParagraphs(JunitFacts(test, attribution), test_case.text);
  if (const pb::Finding* cause = attribution.FollowedBy(test); cause && IsRed(test)) {
    test_case.type = pb::Cause::Value_Name(cause->cause());
    test_case.message = GistOf(test);
  }
  test_case.system_err = JunitText(warnings, attribution);
  return test_case;
}

std::string JunitText(Attribution::Findings findings, const Attribution& attribution) {
  Block block(Style{});
  for (const Recurrence& recurrence : RecurrencesOf(findings)) {
    const pb::Finding& finding = recurrence.First();
    AddRecurrence(block, recurrence, attribution.HeadingFor(finding), Detail::kBrief);
    block.Paragraph(StacksText(finding.native_stack(), finding.python_stack()));
  }
  return block.text();
}

}  // namespace rankwatch
