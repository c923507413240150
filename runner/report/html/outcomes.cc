#include "runner/report/html/outcomes.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <ranges>
#include <vector>

#include "runner/report/blocks/rates_table.h"
#include "runner/report/html/wording.h"
#include "runner/report/model/recurrence.h"
#include "runner/report/model/test_outcome.h"
#include "runner/report/sections/nccl_sections.h"
#include "runner/report/sections/test_sections.h"
#include "runner/report/text/printable.h"
#include "runner/report/text/wording.h"
#include "runner/text/counted.h"
#include "runner/text/phrases.h"

namespace rankwatch {
namespace {

constexpr size_t kMostLinesOfCard = 60;

Tone ToneOfRun(const pb::Report& report) {
  if (!report.complete()) return Tone::kWarning;
  return report.exit_status() == 0 ? Tone::kGood : Tone::kBad;
}

void AddOutcomeCounts(Element line, const pb::Report& report) {
  std::array<size_t, pb::Outcome::Value_ARRAYSIZE> counts{};
  for (const pb::TestResult& test : report.tests()) ++counts.at(test.outcome());
  for (const pb::Outcome::Value outcome : kWorstOutcomeFirst) {
    if (counts.at(outcome) == 0) continue;
    line.Word("span", "outcome " + pb::Outcome::Value_Name(outcome),
              fmt::format("{} {}", counts.at(outcome), OutcomePhrase(outcome)));
  }
  if (report.tests().empty()) line.Word("span", "", "no tests");
}

}  // namespace

std::string_view StatusWord(const pb::Report& report) {
  if (!report.complete()) return "Incomplete";
  return report.exit_status() == 0 ? "Passed" : "Failed";
}

std::string_view RunName(const pb::Report& report) {
  return report.name().empty() ? std::string_view("rankwatch") : report.name();
}

void AddRunHeader(Element body, const pb::Report& report) {
  const Element header = body.Add("header", ToneClass(ToneOfRun(report))).Set("id", "top");
  const Element title = header.Add("h1");
  title.Word("span", "status", StatusWord(report));
  title.Add("span", "name", RunName(report));
  const Element line = header.Add("p", "counts");
  AddOutcomeCounts(line, report);
  line.Word("span", "quiet", "in " + SecondsPhrase(report.duration_s()));
  for (const auto& [key, value] :
       std::map<std::string, std::string>(report.labels().begin(), report.labels().end()))
    line.Word("span", "label", key + "=" + value);
}

void AddRunProblems(Element main, const pb::Report& report) {
  constexpr int kMostProblems = 50;
  if (report.problems().empty()) return;
  const Element section = main.Section("problems", "Problems");
  for (const pb::Problem& problem : report.problems() | std::views::take(kMostProblems)) {
    const Element card = section.Add("article", "card warn");
    card.Add("h3", "small",
             (problem.entry().empty() ? "The run" : "Entry " + problem.entry()) + " is incomplete");
    card.Add("p", "summary", problem.summary());
    if (!problem.output().empty())
      card.Add("pre", "", LastLines(problem.output(), kMostLinesOfCard));
  }
  if (report.problems_size() > kMostProblems)
    section.Add("p", "quiet", LeftOutPhrase(report.problems_size() - kMostProblems));
}

void AddStressRates(Element main, const pb::Report& report) {
  constexpr int kMostKinds = 50;
  if (report.stress().empty()) return;
  const Element panel = main.Section("stress", "Failure rates").Add("div", "panel");
  for (const pb::FailureRates& rates : report.stress()) {
    panel.Add("h4", "", rates.entry());
    panel.Add("p", "", RedRoundsPhrase(rates));
    if (rates.kinds().empty()) continue;
    const Element table = panel.Table({"Signature", "Rounds", "Rate", "95% interval", "Test"});
    for (const pb::FailureRates::Rate& kind : rates.kinds() | std::views::take(kMostKinds)) {
      const std::string rounds =
          RoundsPhrase({kind.rounds().begin(), kind.rounds().end()}, kind.failures());
      const Element test =
          table
              .Row({kind.signature() + (kind.waived() ? " (waived)" : ""),
                    std::to_string(kind.failures()), RatePercent(kind.rate()), RateInterval(kind)})
              .Add("td");
      test.Add("code", "", kind.test());
      test.Add("p", "quiet", rounds + ": " + Headline(kind.summary()));
    }
    if (rates.kinds_size() > kMostKinds)
      panel.Add("p", "quiet", LeftOutPhrase(rates.kinds_size() - kMostKinds));
  }
}

void AddPlainFailures(Element main, const pb::Report& report, const Attribution& attribution) {
  constexpr size_t kMostInSight = 3;
  constexpr size_t kMostFailures = 50;
  constexpr size_t kMostMessageLines = 5;
  std::vector<const pb::TestResult*> failures;
  for (const pb::TestResult& test : report.tests()) {
    if (IsRed(test) && attribution.ErrorsOf(test).empty()) failures.push_back(&test);
  }
  if (failures.empty()) return;
  Element section = main.Section("failures", "Failures");
  for (size_t count = 0; const pb::TestResult* test : failures | std::views::take(kMostFailures)) {
    if (count++ == kMostInSight)
      section = section.Fold(Counted(failures.size() - kMostInSight, "more failure"));
    const Element card = section.Add("article", "card bad");
    const Element title = card.Add("h3", "small");
    title.Word("code", "", test->id());
    if (test->infrastructure()) title.Word("span", "tag", "infrastructure");
    if (!test->failed_ranks().empty())
      title.Add("span", "quiet",
                "on " + RanksPhrase({test->failed_ranks().begin(), test->failed_ranks().end()}));
    card.Add("pre", "", FirstLines(test->message(), kMostMessageLines));
    for (const std::string& row : EvidenceSectionOfTest(*test).rows) card.Add("p", "quiet", row);
    if (!test->nccl_warnings().empty()) {
      card.Add("h4", "", "NCCL warnings");
      card.Add("pre", "",
               FirstLines(Joined(NcclSectionOfTest(*test).rows, "\n"), kMostMessageLines));
    }
    const Element folds = card.Add("div", "folds");
    if (!test->details().empty())
      folds.Fold("Details").Add("pre", "", LastLines(test->details(), kMostLinesOfCard));
    if (!test->output().empty())
      folds.Fold("Output").Add("pre", "", LastLines(test->output(), kMostLinesOfCard));
  }
  if (failures.size() > kMostFailures) {
    section.Add("p", "quiet",
                fmt::format("{} more are among the tests below.", failures.size() - kMostFailures));
  }
}

void AddTestTable(Element main, const pb::Report& report) {
  constexpr int kMostRows = 200;
  if (report.tests().empty()) return;
  const Element still = main.Section("tests", "Tests").Add("div", "unscripted");
  const Element table = still.Table({"Outcome", "Test", "Time", "Message"});
  int rows = 0;
  for (const pb::Outcome::Value outcome : kWorstOutcomeFirst) {
    for (const pb::TestResult& test : report.tests()) {
      if (rows == kMostRows) break;
      if (test.outcome() != outcome) continue;
      ++rows;
      table.Row({test.running() ? "running" : OutcomePhrase(outcome), test.id(),
                 SecondsPhrase(test.duration_s()), Headline(GistOf(test))});
    }
  }
  if (rows < report.tests_size())
    still.Add("p", "quiet", LeftOutPhrase(report.tests_size() - rows));
}

}  // namespace rankwatch
