#include "runner/report/blocks/counts.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <vector>

#include "runner/report/text/wording.h"
#include "runner/text/counted.h"
#include "runner/text/phrases.h"

namespace rankwatch {

std::string CountsPhrase(const pb::Report& report, Style style) {
  std::map<pb::Outcome::Value, size_t> outcomes;
  for (const pb::TestResult& test : report.tests()) ++outcomes[test.outcome()];
  size_t warnings = 0;
  size_t waived = 0;
  for (const auto& finding : report.findings()) {
    if (finding.severity() == pb::Severity::warning) ++(finding.has_waiver() ? waived : warnings);
  }
  const size_t errors = report.findings_size() - warnings - waived;

  std::vector<std::string> parts;
  const auto add = [&](pb::Outcome::Value outcome, std::string_view word, Tone tone) {
    if (!outcomes.contains(outcome)) return;
    parts.push_back(Paint(fmt::format("{} {}", outcomes.at(outcome), word), tone, style));
  };
  add(pb::Outcome::crashed, "crashed", Tone::kBad);
  add(pb::Outcome::timed_out, "timed out", Tone::kBad);
  add(pb::Outcome::failed, "failed", Tone::kBad);
  add(pb::Outcome::flaky, "flaky", Tone::kWarning);
  add(pb::Outcome::passed, "passed", Tone::kGood);
  add(pb::Outcome::skipped, "skipped", Tone::kWarning);
  add(pb::Outcome::waived, "waived", Tone::kWarning);
  add(pb::Outcome::not_run, "not run", Tone::kWarning);
  std::string line = fmt::format("{} in {}", parts.empty() ? "no tests" : Joined(parts, ", "),
                                 SecondsPhrase(report.duration_s()));
  std::vector<std::string> findings;
  if (errors > 0) findings.push_back(Paint(Counted(errors, "finding"), Tone::kBad, style));
  if (warnings > 0) findings.push_back(Paint(Counted(warnings, "warning"), Tone::kWarning, style));
  if (waived > 0)
    findings.push_back(Paint(Counted(waived, "waived finding"), Tone::kWarning, style));
  for (size_t index = 0; index < findings.size(); ++index) {
    const char* const between = index + 1 == findings.size() ? " and " : ", ";
    line += (index == 0 ? "; " : between) + findings[index];
  }
  if (const auto count = std::ranges::count_if(report.tests(), &pb::TestResult::infrastructure))
    line += fmt::format("; the infrastructure failed {}", Counted(count, "test"));
  if (!report.complete()) line += "; " + Paint("the run is incomplete", Tone::kBad, style);
  return line;
}

}  // namespace rankwatch
