#include "runner/report/terminal/summary_lines.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <span>
#include <tuple>
#include <utility>
#include <vector>

#include "runner/report/blocks/answer.h"
#include "runner/report/blocks/rates_table.h"
#include "runner/report/blocks/test_block.h"
#include "runner/report/model/attribution.h"
#include "runner/report/model/recurrence.h"
#include "runner/report/model/test_outcome.h"
#include "runner/report/text/block.h"
#include "runner/text/counted.h"

namespace rankwatch {
namespace {

std::string RecurrenceLine(const Recurrence& recurrence, Heading heading, Style style) {
  const pb::Finding& finding = recurrence.First();
  std::string subject = SubjectOf(finding);
  if (!finding.test().empty() && !finding.outer_tests().empty()) {
    subject += " inside " + finding.outer_tests(0);
  }
  if (recurrence.findings.size() > 1) subject += " (" + SeenPhrase(recurrence) + ")";
  if (!finding.followers().empty())
    subject += " and " + Counted(finding.followers_size(), "follower");
  const std::string waiver =
      finding.has_waiver() ? "waived by " + WaiverPhrase(finding.waiver()) + ": " : "";
  return HeadedLine(heading, subject,
                    waiver + InfrastructureMark(finding.infrastructure()) + AnswerOf(finding).what,
                    style);
}

// What the tables of `stress` have a row for.
class RatedKinds {
 public:
  explicit RatedKinds(const pb::Report& report) {
    for (const pb::FailureRates& rates : report.stress()) {
      for (const auto& kind : rates.kinds()) {
        kinds_.emplace(rates.entry(), kind.signature(),
                       kind.signature().empty() ? std::string_view(kind.test()) : "");
      }
    }
  }

  bool Has(const pb::Finding& finding) const {
    return kinds_.contains({finding.entry(), finding.signature(), ""});
  }
  bool Has(const pb::TestResult& test) const {
    return kinds_.contains({test.entry(), "", test.id()});
  }

 private:
  std::set<std::tuple<std::string_view, std::string_view, std::string_view>> kinds_;
};

}  // namespace

std::string WaivedLines(const pb::Report& report, Style style) {
  constexpr size_t kMostLines = 10;
  const auto is_waived = [](const auto& test) { return test.outcome() == pb::Outcome::waived; };
  const bool few =
      std::cmp_less_equal(std::ranges::count_if(report.tests(), is_waived), kMostLines);
  std::vector<std::vector<const pb::TestResult*>> groups;
  std::map<std::pair<std::string_view, int>, size_t> positions;
  for (const pb::TestResult& test : report.tests()) {
    if (!is_waived(test)) continue;
    const pb::Waiver& waiver = test.waiver();
    size_t position = groups.size();
    if (!few)
      position = positions.try_emplace({waiver.file(), waiver.line()}, position).first->second;
    if (position == groups.size()) groups.emplace_back();
    groups[position].push_back(&test);
  }
  std::ranges::stable_sort(groups, std::greater(), [](const auto& group) { return group.size(); });
  std::string text;
  for (const auto& group : std::span(groups).first(std::min(groups.size(), kMostLines))) {
    const pb::TestResult& test = *group.front();
    text += group.size() == 1
                ? HeadedLine(HeadingOf(test), test.id(), GistOf(test), style)
                : HeadedLine(HeadingOf(test),
                             fmt::format("{} ({} tests)", test.waiver().name(), group.size()),
                             "waived by " + WaiverPhrase(test.waiver()), style);
  }
  if (groups.size() <= kMostLines) return text;
  return text +
         fmt::format("… {} in report.json\n", Counted(groups.size() - kMostLines, "more waiver"));
}

// Errors come first and warnings last, so that the bound cuts what matters least.
std::string RedLines(const pb::Report& report, Style style, Attribution::Findings shown) {
  constexpr size_t kMostLines = 30;
  const Attribution attribution(report);
  const std::vector<Recurrence> recurrences = RecurrencesOf(report);
  const RatedKinds rated(report);
  std::string text;
  size_t count = 0;
  // The line of a flaky or waived test stands for its findings.
  std::set<const pb::Finding*> told(shown.begin(), shown.end());
  const auto add_findings = [&](pb::Severity::Value severity) {
    for (const Recurrence& recurrence : recurrences) {
      const pb::Finding& finding = recurrence.First();
      if (finding.severity() != severity || rated.Has(finding)) continue;
      if (std::ranges::all_of(recurrence.findings, [&](auto* one) { return told.contains(one); }))
        continue;
      if (++count <= kMostLines)
        text += RecurrenceLine(recurrence, attribution.HeadingFor(finding), style);
    }
  };
  const auto add_test = [&](const pb::TestResult& test) {
    if (++count <= kMostLines)
      text += HeadedLine(HeadingOf(test), test.id(), ShortGistOf(test), style);
  };
  add_findings(pb::Severity::error);
  for (const pb::TestResult& test : report.tests()) {
    const bool unexplained = IsRed(test) && attribution.ErrorsOf(test).empty() &&
                             !rated.Has(test) && !attribution.FollowedBy(test);
    if (test.running() || unexplained) add_test(test);
  }
  for (const pb::TestResult& test : report.tests()) {
    if (test.outcome() == pb::Outcome::flaky) add_test(test);
    for (const pb::Finding* finding : attribution.WarningsOf(test)) {
      const bool waived = test.outcome() == pb::Outcome::waived && finding->has_waiver();
      if (waived || IsOfRedTry(*finding, test)) told.insert(finding);
    }
  }
  add_findings(pb::Severity::warning);
  if (count > kMostLines) text += fmt::format("… {} more in report.json\n", count - kMostLines);
  return text;
}

std::string StressLines(const pb::Report& report, Style style) {
  constexpr size_t kMostEntries = 20;
  std::vector<const pb::FailureRates*> entries;
  for (const pb::FailureRates& rates : report.stress()) entries.push_back(&rates);
  std::ranges::stable_sort(entries, {}, [](const pb::FailureRates* rates) {
    return std::pair(rates->red().rate(), rates->kinds_size());
  });
  const size_t left_out = entries.size() - std::min(entries.size(), kMostEntries);
  std::string text;
  if (left_out > 0) text = fmt::format("… {} lower rates in report.json\n", left_out);
  for (const pb::FailureRates* rates : std::span(entries).subspan(left_out)) {
    text += RatesTable(*rates, style);
  }
  return text;
}

}  // namespace rankwatch
