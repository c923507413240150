#include "runner/report/blocks/finding_block.h"

#include <fmt/format.h>
#include <google/protobuf/util/time_util.h>

#include <algorithm>
#include <vector>

#include "runner/report/blocks/answer.h"
#include "runner/report/blocks/consequence_lines.h"
#include "runner/report/blocks/core_block.h"
#include "runner/report/sections/section_list.h"
#include "runner/report/sections/test_sections.h"
#include "runner/report/text/printable.h"
#include "runner/report/text/stack_text.h"
#include "runner/text/counted.h"
#include "runner/text/phrases.h"

namespace rankwatch {
namespace {

using Lines = std::vector<std::string>;

constexpr size_t kBriefLines = 8;
constexpr size_t kBriefOtherTests = 3;

std::string CauseText(const pb::Finding& finding) {
  std::string text = pb::Cause::Value_Name(finding.cause());
  if (!finding.signal().empty()) text += fmt::format(" ({})", finding.signal());
  if (finding.deadlock()) text += " (a deadlock)";
  if (finding.progress() == "working") text += " (slow, not stuck)";
  const std::string_view phase = PhasePhrase(finding.phase());
  return phase.empty() ? text : fmt::format("{}, {}", text, phase);
}

std::string MomentText(const pb::Finding& finding) {
  using google::protobuf::util::TimeUtil;
  if (finding.time_ns() == 0) return "";
  return TimeUtil::ToString(TimeUtil::MillisecondsToTimestamp(finding.time_ns() / 1'000'000));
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
    block.Title({"STACKS", Tone::kQuiet},
                ProcessPhrase(finding.pid(), finding.command(), finding.process_name()));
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
      members.push_back(fmt::format("{}pid {} thread {}",
                                    member.unranked() ? "" : RanksPhrase({member.rank()}) + " ",
                                    member.pid(), member.tid()));
    }
    block.List("members", members, "; ");
    const std::string stacks = StacksText(group->native_stack(), group->python_stack());
    block.Paragraph(!own.empty() && stacks == own ? kStacksAbove : stacks);
  }
  if (finding.has_core()) AddCore(block, finding.core(), own);
}

// The answer, and what it is about. False if the answer had to be cut.
bool AddOpening(Block& block, const pb::Finding& finding, Heading heading, const Answer& answer) {
  constexpr size_t kColumns = 120;
  const std::string line = Headline(answer.what, kColumns - heading.word.size() - 3);
  block.Title(heading, line);
  const bool has_test = !finding.test().empty() || !finding.outer_tests().empty();
  block.Row(has_test ? "test" : "in", SubjectOf(finding));
  return line == PrintableLine(answer.what);
}

}  // namespace

void AddFinding(Block& block, const pb::Finding& finding, Detail detail) {
  AddRecurrence(block, {{&finding}, {SubjectOf(finding)}}, HeadingOf(finding), detail);
}

void AddRecurrence(Block& block, const Recurrence& recurrence, Heading heading, Detail detail) {
  const pb::Finding& finding = recurrence.First();
  const bool full = detail == Detail::kFull;
  const auto bounded = [full](const Lines& lines, size_t most = kBriefLines) {
    return full ? Joined(lines, "\n") : FirstLines(Joined(lines, "\n"), most);
  };
  const Lines evidence(finding.evidence().begin(), finding.evidence().end());
  const std::string evidence_line = Joined(evidence, "; ");
  const auto& warnings = finding.core().warnings();
  const std::vector<Section> sections = SectionsOf(finding, detail);
  const auto add_sections = [&](bool after_stacks) {
    for (const Section& section : sections) {
      if (section.after_stacks == after_stacks) AddSection(block, section, detail);
    }
  };

  const Answer answer = AnswerOf(finding);
  if (!AddOpening(block, finding, heading, answer)) block.Row("in full", answer.what);
  block.Row("process", answer.process);
  block.Row("inside", bounded({finding.outer_tests().rbegin(), finding.outer_tests().rend()}));
  if (finding.has_waiver()) block.Row("waived by", WaiverPhrase(finding.waiver()));
  block.Row("cause", CauseText(finding));
  block.Row("seen", SeenPhrase(recurrence));
  block.Row("also in", bounded({recurrence.subjects.begin() + 1, recurrence.subjects.end()},
                               kBriefOtherTests));
  block.Row("evidence", FitsInRow(evidence_line) ? evidence_line : bounded(evidence));
  block.Row("kernel", finding.kernel());
  block.Row("on the GPU", WhereText(finding.device_stack()));
  add_sections(false);
  block.Row("where", WhereText(finding.where()));
  block.Row("sent by", SenderText(finding));
  block.Row("stacks", bounded(GroupLines(finding)));
  add_sections(true);
  block.Row("then", bounded(ConsequenceLines(finding, detail)));
  block.Row("warning", bounded({warnings.begin(), warnings.end()}));
  block.Row("output", full ? finding.last_output() : LastLines(finding.last_output(), kBriefLines));
  block.Command("reproduce", finding.reproduce());
  // A warning that turns nothing red needs no waiver, but a flaky crash may well get one.
  if (!finding.has_waiver() && (full || heading.word != "WARNING")) {
    block.Command("waive", finding.waive());
  }
  if (!full) return;
  block.Row("command", ShellLine(Lines(finding.command().begin(), finding.command().end())));
  block.Row("entry", finding.entry());
  block.Row("signature", finding.signature());
  block.Row("time", MomentText(finding));
  if (finding.memory_limit_bytes() > 0) {
    block.Row("limit", BytesPhrase(finding.memory_limit_bytes()) + " of host memory");
  }
  AddStacks(block, finding);
}

void AddOutline(Block& block, const Recurrence& recurrence, Heading heading) {
  const pb::Finding& finding = recurrence.First();
  AddOpening(block, finding, heading, AnswerOf(finding));
  const std::string followers =
      finding.followers().empty() ? "" : ", with " + Counted(finding.followers_size(), "follower");
  block.Row("cause",
            fmt::format("{}{}{}", CauseText(finding),
                        finding.signature().empty() ? "" : "; signature " + finding.signature(),
                        followers));
  block.Row("seen", SeenPhrase(recurrence));
  if (finding.has_waiver()) block.Row("waived by", WaiverPhrase(finding.waiver()));
  AddSection(block, InfrastructureSection(finding, Detail::kBrief), Detail::kBrief);
  AddSection(block, HistorySection(finding, Detail::kBrief), Detail::kBrief);
  block.Row("where",
            WhereText(finding.device_stack().empty() ? finding.where() : finding.device_stack()));
}

}  // namespace rankwatch
