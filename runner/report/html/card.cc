#include "runner/report/html/card.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>
#include <vector>

#include "proto/causes.h"
#include "runner/report/blocks/consequence_lines.h"
#include "runner/report/blocks/rates_table.h"
#include "runner/report/html/curves.h"
#include "runner/report/html/evidence.h"
#include "runner/report/html/processes.h"
#include "runner/report/html/wording.h"
#include "runner/report/sections/section_list.h"
#include "runner/report/sections/wait_sections.h"
#include "runner/report/text/printable.h"
#include "runner/report/text/wording.h"
#include "runner/stack/frames.h"
#include "runner/text/counted.h"
#include "runner/text/phrases.h"

namespace rankwatch {
namespace {

// Empty where the place that a process stood in says nothing of the bug.
std::string GuiltyFunction(const pb::Finding& finding) {
  if (!finding.kernel().empty()) return finding.kernel();
  const bool struck_from_outside = finding.signal() == "SIGKILL" || finding.has_sender() ||
                                   finding.cause() == pb::Cause::parent_death_signal;
  if (struck_from_outside || finding.cause() == pb::Cause::gpu_fault) return "";
  // MPI's own frames did as they were asked.
  const bool was_asked = finding.cause() == pb::Cause::mpi_abort;
  const int frame = was_asked ? CommunicationEntry(finding.where()).value_or(-1) + 1 : 0;
  const bool is_named = frame < finding.where_size() && !finding.where(frame).function().empty();
  return is_named ? ShortName(finding.where(frame)) : "";
}

// The process's pid and command step back, so that the eye goes from the subject to the verb.
void AddSummarySentence(Element card, const pb::Finding& finding) {
  const std::string_view summary = finding.summary();
  const std::string process = fmt::format("(pid {}, {})", finding.pid(),
                                          CalledBy(finding.process_name(), finding.command()));
  const size_t start = summary.find(process);
  const Element sentence = card.Add("p", "summary", summary.substr(0, start));
  if (start == std::string_view::npos) return;
  sentence.Add("small", "quiet", process);
  sentence.Text(summary.substr(start + process.size()));
}

void AddCardHeader(Element card, const pb::Finding& finding, int position, Heading heading) {
  constexpr size_t kLongestFunction = 60;
  const Element header = card.Add("header");
  const Element title = header.Add("h3");
  title.Word("span", "", InfoOf(finding.cause()).title);
  if (const std::string function = GuiltyFunction(finding); !function.empty())
    title.Word("span", "place", "in " + Headline(function, kLongestFunction));
  if (!finding.signal().empty()) title.Word("span", "tag", finding.signal());
  if (heading.tone != Tone::kBad) title.Word("span", "tag", heading.word);
  if (finding.infrastructure()) title.Word("span", "tag", "infrastructure");
  if (finding.attempt() > 0) title.Word("span", "tag", fmt::format("retry {}", finding.attempt()));
  if (finding.round() > 0) title.Word("span", "tag", fmt::format("round {}", finding.round()));
  header.Add("div", "links")
      .Word("a", "", "signature " + finding.signature())
      .Set("href", "#" + FindingAnchor(position))
      .Set("title", "A link to this finding");
  const Element subject = card.Add("p", "subject");
  subject.Word("code", "", SubjectOf(finding));
  subject.Add("span", "quiet", PhasePhrase(finding.phase()));
}

// Nothing for no lines.
void AddLinesTerm(Element facts, std::string_view term, auto&& lines, int in_sight = 8) {
  if (std::ranges::empty(lines)) return;
  const Element definition = facts.Term(term);
  const Element list = definition.Add("ul");
  for (const std::string& line : lines | std::views::take(in_sight)) list.Add("li", "", line);
  if (std::ssize(lines) <= in_sight) return;
  definition.Fold(fmt::format("{} more", std::ssize(lines) - in_sight))
      .Add("pre", "", fmt::to_string(fmt::join(lines | std::views::drop(in_sight), "\n")));
}

void AddRateTerm(Element facts, const pb::Report& report, const pb::Finding& finding) {
  for (const pb::FailureRates& rates : report.stress()) {
    if (rates.entry() != finding.entry()) continue;
    const auto rate =
        std::ranges::find(rates.kinds(), finding.signature(), &pb::FailureRates::Rate::signature);
    if (rate == rates.kinds().end()) continue;
    facts.Term("How often", fmt::format("{} of {}: {} (95% interval {})", rate->failures(),
                                        Counted(rates.rounds(), "round"), RatePercent(rate->rate()),
                                        RateInterval(*rate)));
  }
}

void AddCardFacts(Element facts, const pb::Report& report, const pb::Finding& finding) {
  constexpr size_t kLastWords = 3;
  if (!finding.sender_where().empty()) {
    const pb::Sender& sender = finding.sender();
    AddFrameList(
        facts.Term("Sent by", sender.pid() ? ProcessPhrase(sender.pid(), sender.command()) : ""),
        finding.sender_where());
  }
  AddLinesTerm(facts, "Evidence", finding.evidence());
  for (const Section& section : SectionsOf(finding, Detail::kBrief)) {
    if (!section.title.empty())
      AddLinesTerm(facts, section.title, section.rows, static_cast<int>(section.brief_rows));
  }
  AddLinesTerm(facts, "Then", MergedConsequences(finding));
  AddLinesTerm(facts, "Inside", finding.outer_tests() | std::views::reverse);
  AddLinesTerm(facts, "Warnings", finding.core().warnings());
  AddRateTerm(facts, report, finding);
  if (finding.has_waiver())
    facts.Term("Waived by", WaiverPlace(finding.waiver())).Add("pre", "", finding.waiver().text());
  const std::string last_words = LastLines(finding.last_output(), kLastWords);
  if (!last_words.empty()) facts.Term("Last output").Add("pre", "", last_words);
}

void AddWaitChain(Element card, const pb::Finding& finding) {
  if (!HasTellingChain(finding)) return;
  const Element chain = card.Add("ol", "chain").Set("aria-label", "Who waits for whom");
  for (int left = finding.wait_chain_size(); const pb::WaitLink& link : finding.wait_chain()) {
    const Element item = chain.Add("li");
    const Element box = item.Add("div", link.blamed() ? "group blamed" : "group");
    box.Word("strong", "", link.who());
    if (!link.place().empty()) box.Word("code", "", link.place());
    if (!link.waits_on().empty()) box.Word("small", "quiet", "on " + link.waits_on());
    if (--left > 0) item.Word("span", link.certain() ? "arrow" : "arrow guess", WaitVerb(link));
  }
  if (finding.deadlock()) chain.Add("li").Word("span", "tag", "deadlock");
}

void AddLinesToCopy(Element parent, const pb::Finding& finding) {
  const Element lines = parent.Add("dl", "facts actions");
  if (!finding.reproduce().empty())
    lines.Term("Reproduce").Add("pre", "copyable", finding.reproduce());
  if (!finding.waive().empty() && !finding.has_waiver())
    lines.Term("Waive").Add("pre", "copyable", finding.waive());
}

}  // namespace

void AddCard(Element parent, const pb::Report& report, const pb::Timeline& timeline, int position,
             Heading heading, Detail detail) {
  const pb::Finding& finding = report.findings(position);
  const pb::Timeline::Setting& setting = timeline.settings(position);
  const Element card = parent.Add("article", fmt::format("card {}", ToneClass(heading.tone)))
                           .Set("id", FindingAnchor(position));
  AddCardHeader(card, finding, position, heading);
  AddSummarySentence(card, finding);
  AddWaitChain(card, finding);
  const bool place_is_shown = AddWaitingGroups(card, finding);
  const Element columns = card.Add("div", "columns");
  const Element facts = columns.Add("dl", "facts");
  if (!finding.kernel().empty()) facts.Term("Kernel").Add("code", "", finding.kernel());
  if (!finding.device_stack().empty())
    AddFrameList(facts.Term("On the GPU"), finding.device_stack());
  if (!finding.where().empty() && !place_is_shown)
    AddFrameList(facts.Term("Where"), finding.where());
  AddCardFacts(facts, report, finding);
  AddLinesToCopy(columns, finding);
  if (detail == Detail::kBrief) {
    card.Add("p", "quiet", "Its stacks and further evidence are in report.json.");
    return;
  }

  // The curve that shows the cause stands beside the facts, and the others wait in a fold.
  std::vector<Chart> charts = ChartsOf(finding, setting);
  const Element aside = columns.Add("aside");
  if (const auto telling = std::ranges::find_if(charts, &Chart::tells_cause);
      telling != charts.end()) {
    AddChart(aside, *telling);
    charts.erase(telling);
  }
  AddProcessTree(aside, setting);
  const Element folds = card.Add("div", "folds");
  AddStackFolds(folds, finding);
  if (!charts.empty()) {
    const Element row = folds.Fold("Memory curves").Add("div", "charts");
    for (const Chart& chart : charts) AddChart(row, chart);
  }
  AddEvidenceFolds(folds, finding);
}

}  // namespace rankwatch
