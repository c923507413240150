#include "runner/report/finding_block.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <vector>

#include "runner/report/consequence_lines.h"
#include "runner/report/core_block.h"
#include "runner/report/printable.h"
#include "runner/report/stack_text.h"
#include "runner/text/phrases.h"

namespace rankwatch {
namespace {

using Lines = std::vector<std::string>;

constexpr size_t kBriefLines = 8;
constexpr size_t kBriefAllocations = 3;

std::string CauseText(const pb::Finding& finding) {
  std::string text = pb::Cause::Value_Name(finding.cause());
  if (!finding.signal().empty()) text += fmt::format(" ({})", finding.signal());
  const std::string_view phase = PhasePhrase(finding.phase());
  return phase.empty() ? text : fmt::format("{}, {}", text, phase);
}

// Newest first.
Lines AllocationLines(const pb::Finding& finding) {
  Lines lines;
  for (const pb::KvAllocation& allocation : std::views::reverse(finding.kv_allocations())) {
    Lines amounts;
    if (allocation.bytes() > 0) amounts.push_back(BytesPhrase(allocation.bytes()));
    if (allocation.tokens() > 0) amounts.push_back(Counted(allocation.tokens(), "token"));
    if (allocation.blocks() > 0) amounts.push_back(Counted(allocation.blocks(), "block"));
    std::string line = amounts.empty() ? "a cache" : amounts.front();
    line += fmt::format(" allocated {} earlier", SecondsPhrase(allocation.seconds_before()));
    if (!allocation.test().empty() && allocation.test() != finding.test()) {
      line += " in " + allocation.test();
    }
    if (amounts.size() > 1) line += " (" + Joined(std::span(amounts).subspan(1), ", ") + ")";
    lines.push_back(line);
  }
  return lines;
}

std::vector<const pb::StackGroup*> BlamedFirst(const pb::Finding& finding) {
  std::vector<const pb::StackGroup*> groups;
  for (const pb::StackGroup& group : finding.stacks()) groups.push_back(&group);
  std::ranges::stable_partition(groups, &pb::StackGroup::blamed);
  return groups;
}

std::string GroupLine(const pb::StackGroup& group) {
  std::string line = group.summary();
  if (!group.waits_on().empty()) line += ", waiting on " + group.waits_on();
  return group.blamed() ? line + " (blamed)" : line;
}

Lines GroupLines(const pb::Finding& finding) {
  Lines lines;
  for (const pb::StackGroup* group : BlamedFirst(finding)) lines.push_back(GroupLine(*group));
  return lines;
}

Lines ConsequenceLines(const pb::Finding& finding, Detail detail) {
  if (detail == Detail::kBrief) return MergedConsequences(finding);
  Lines lines;
  for (const pb::Consequence& one : finding.consequences()) lines.push_back(ConsequenceLine(one));
  return lines;
}

std::string SenderText(const pb::Finding& finding) {
  if (finding.sender_where().empty()) return "";
  const std::string where = WhereText(finding.sender_where());
  const pb::Sender& sender = finding.sender();
  return sender.pid() == 0 ? where : ProcessPhrase(sender.pid(), sender.command()) + "\n" + where;
}

void AddStacks(Block& block, const pb::Finding& finding) {
  const std::string own = StacksText(finding.native_stack(), finding.python_stack());
  if (!own.empty()) {
    block.Title({"STACKS", Tone::kQuiet}, ProcessPhrase(finding.pid(), finding.command()));
    block.Paragraph(own);
  }
  const pb::Sender& sender = finding.sender();
  if (!sender.native_stack().empty() || !sender.python_stack().empty()) {
    block.Title({"SENDER", Tone::kQuiet}, ProcessPhrase(sender.pid(), sender.command()));
    block.Paragraph(StacksText(sender.native_stack(), sender.python_stack()));
  }
  for (const pb::StackGroup* group : BlamedFirst(finding)) {
    block.Title({"THREADS", Tone::kQuiet}, GroupLine(*group));
    Lines members;
    for (const pb::StackGroup::Member& member : group->members()) {
      members.push_back(
          fmt::format("rank {} pid {} thread {}", member.rank(), member.pid(), member.tid()));
    }
    block.List("members", members, "; ");
    const std::string stacks = StacksText(group->native_stack(), group->python_stack());
    block.Paragraph(!own.empty() && stacks == own ? kStacksAbove : stacks);
  }
  if (finding.has_core()) AddCore(block, finding.core(), own);
}

}  // namespace

void AddFinding(Block& block, const pb::Finding& finding, Detail detail) {
  const bool full = detail == Detail::kFull;
  const auto bounded = [full](const Lines& lines, size_t most = kBriefLines) {
    return full ? Joined(lines, "\n") : FirstLines(Joined(lines, "\n"), most);
  };
  const Lines evidence(finding.evidence().begin(), finding.evidence().end());
  const std::string evidence_line = Joined(evidence, "; ");
  const auto& warnings = finding.core().warnings();

  block.Title(HeadingOf(finding), SubjectOf(finding));
  block.Paragraph(finding.summary());
  block.Row("inside", bounded({finding.outer_tests().rbegin(), finding.outer_tests().rend()}));
  block.Row("cause", CauseText(finding));
  block.Row("evidence", FitsInRow(evidence_line) ? evidence_line : bounded(evidence));
  block.Row("kv cache", bounded(AllocationLines(finding), kBriefAllocations));
  block.Row("where", WhereText(finding.where()));
  block.Row("sent by", SenderText(finding));
  block.Row("stacks", bounded(GroupLines(finding)));
  block.Row("then", bounded(ConsequenceLines(finding, detail)));
  block.Row("warning", bounded({warnings.begin(), warnings.end()}));
  block.Row("output", full ? finding.last_output() : LastLines(finding.last_output(), kBriefLines));
  block.Command("reproduce", finding.reproduce());
  if (!full) return;
  block.Row("command", ShellLine(Lines(finding.command().begin(), finding.command().end())));
  block.Row("entry", finding.entry());
  block.Row("signature", finding.signature());
  AddStacks(block, finding);
}

}  // namespace rankwatch
