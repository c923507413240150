// Any events, in any order and with any of them lost, give every kind of report. The input has one
// event a line, in protobuf's text format; any other line stands for a damaged record.
#include <google/protobuf/text_format.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "runner/journal/journal.h"
#include "runner/journal/salvage.h"
#include "runner/journal/stack_store.h"
#include "runner/report/comparison/comparison.h"
#include "runner/report/comparison/comparison_markdown.h"
#include "runner/report/comparison/comparison_text.h"
#include "runner/report/html/html.h"
#include "runner/report/json/json.h"
#include "runner/report/junit/junit.h"
#include "runner/report/terminal/explain.h"
#include "runner/report/terminal/terminal.h"
#include "runner/text/input_error.h"
#include "runner/verdict/results/live_results.h"
#include "runner/verdict/timeline/timeline.h"
#include "tests/fuzz/event_mutator.h"
#include "tests/fuzz/framing.h"
#include "tests/fuzz/require.h"

namespace rankwatch {
namespace {

std::vector<std::string> LinesOf(const std::uint8_t* data, size_t size) {
  std::vector<std::string> lines;
  for (std::string_view rest(reinterpret_cast<const char*>(data), size); !rest.empty();) {
    lines.emplace_back(rest.substr(0, rest.find('\n')));
    rest.remove_prefix(std::min(lines.back().size() + 1, rest.size()));
  }
  return lines;
}

std::string JournalOf(const std::vector<std::string>& lines) {
  std::string journal;
  StackStore stacks;
  for (const std::string& line : lines) {
    pb::Event event;
    if (line.empty() || !google::protobuf::TextFormat::ParseFromString(line, &event)) {
      journal += "damage";
      continue;
    }
    stacks.Compact(event);
    journal += RecordOf(event.SerializeAsString());
  }
  return journal;
}

void RequireTame(const std::string& text) {
  Require(text.find('\x1b') == std::string::npos, "no escape sequence reaches the terminal");
}

void WriteEveryReport(const Verdict& verdict, const pb::Report& report) {
  Require(ReportOfJson(MessageJson(report)).has_value(), "report.json can be read");
  WriteJunitXml(report, [](std::string_view /*piece*/) {});
  ReportHtml(report, TimelineOf(verdict, report));
  RequireTame(ExplainRun(report, {}));
  for (const pb::Finding& finding : report.findings())
    RequireTame(FindingText(finding, {}) + CoreText(finding.core(), {}));
  for (const pb::TestResult& test : report.tests()) {
    RequireTame(TestLine(test, {}));
    if (IsRed(test.outcome()))
      RequireTame(FailureText(test, {}) + ExplainTest(report, test.id(), {}));
  }
  const std::array runs = {ComparedRun{"run", report}};
  const pb::Comparison comparison = CompareRuns({}, runs, BaselineChoice::kTheOnlyOne);
  RequireTame(ComparisonText(comparison, {}));
  ComparisonMarkdown(comparison, {});
}

void Judge(const std::string& journal) {
  std::vector<pb::Event> events;
  const size_t damaged = ReadJournal(
      journal, [&](const pb::Event& event) { events.push_back(event); },
      [&] { events.emplace_back(); });
  Verdict verdict;
  LiveResults live_results;
  if (damaged > 0) {
    events = Salvage({events}, journal.size() % 2 == 0);
    verdict.NoteDamage("records are damaged");
  }
  for (const pb::Event& event : events) {
    IsGap(event) ? verdict.NoteGap() : verdict.Add(event);
    if (damaged == 0) live_results.Read(verdict, event);
  }
  const pb::Report report = verdict.Report();
  Require(damaged == 0 || report.exit_status() == 3, "a damaged run is incomplete");
  Require(report.exit_status() != 0 || !HasRed(report), "nothing in a green run is red");
  WriteEveryReport(verdict, report);
}

}  // namespace
}  // namespace rankwatch

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, size_t size) {
  try {
    rankwatch::Judge(rankwatch::JournalOf(rankwatch::LinesOf(data, size)));
  } catch (const rankwatch::InputError&) {
    return -1;  // A newer format.
  }
  return 0;
}

extern "C" size_t LLVMFuzzerCustomMutator(std::uint8_t* data, size_t size, size_t max_size,
                                          unsigned seed) {
  std::vector<std::string> lines = rankwatch::LinesOf(data, size);
  rankwatch::EventMutator(seed).Mutate(lines);
  std::string text;
  for (const std::string& line : lines) {
    if (text.size() + line.size() < max_size) text += line + '\n';
  }
  return text.copy(reinterpret_cast<char*>(data), max_size);
}
