#include "runner/report/html/processes.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <utility>
#include <vector>

#include "runner/report/html/wording.h"
#include "runner/report/text/printable.h"
#include "runner/stack/frames.h"
#include "runner/text/counted.h"
#include "runner/text/phrases.h"

namespace rankwatch {
namespace {

Frames TellingFrames(const pb::StackGroup& group) {
  constexpr int kMostOfLanguage = 3;
  Frames frames;
  const auto add = [&](const std::vector<pb::Frame>& own) {
    for (const pb::Frame& frame : own | std::views::take(kMostOfLanguage)) {
      if (!frame.function().empty()) *frames.Add() = frame;
    }
  };
  if (const auto entry = CommunicationEntry(group.native_stack())) {
    pb::Frame& call = *frames.Add() = group.native_stack(*entry);
    if (!call.function().empty()) call.set_function(CommunicationCall(group.native_stack()));
    add(OwnNativeFrames({group.native_stack().begin() + *entry + 1, group.native_stack().end()}));
  } else {
    add(OwnNativeFrames(group.native_stack()));
  }
  add(OwnPythonFrames(group.python_stack()));
  return frames;
}

void AddGroupTitle(Element parent, const pb::StackGroup& group) {
  const Element title = parent.Add("h4");
  title.Word("span", "", group.summary());
  if (group.blamed()) title.Add("span", "tag", "blamed");
  if (!group.waits_on().empty()) parent.Add("p", "quiet", "waiting on " + group.waits_on());
}

// A command is written out where it differs from the one above it.
void AddRelative(Element line, const pb::Timeline::Relative& relative, std::string& command_above) {
  using Relative = pb::Timeline::Relative;
  const std::vector<std::string> words(relative.command().begin(), relative.command().end());
  const std::string command =
      words.empty() ? "its command was not recorded" : Headline(ShellLine(words), 400);
  line.Set("title", fmt::format("on {}: {}", relative.host(), command));
  if (relative.is_rank()) line.Word("strong", "", RanksPhrase({relative.rank()}));
  line.Word("span", "", fmt::format("pid {}", relative.pid()));
  if (relative.part() == Relative::cause) line.Word("span", "tag", "root cause");
  if (relative.part() == Relative::sender) line.Word("span", "tag", "sent the signal");
  if (!relative.fate().empty()) line.Word("span", "fate", relative.fate());
  if (std::exchange(command_above, command) != command)
    line.Add(words.empty() ? "small" : "code", "quiet",
             words.empty() ? command : CommandPhrase(words));
}

}  // namespace

void AddFrameList(Element parent, const Frames& frames) {
  const Element list = parent.Add("ol", "frames");
  for (const pb::Frame& frame : frames) {
    const Element item = list.Add("li");
    item.Word("code", "", ShortName(frame));
    std::string place(frame.file().empty() ? frame.module() : BaseName(frame.file()));
    if (frame.line() > 0) place += fmt::format(":{}", frame.line());
    if (!frame.function().empty()) item.Add("span", "quiet", place).Set("title", frame.file());
  }
}

bool AddWaitingGroups(Element card, const pb::Finding& finding) {
  constexpr int kMostGroups = 3;
  if (finding.stacks_size() < 2) return false;
  const Element row = card.Add("div", "groups");
  for (int count = 0; const pb::StackGroup& group : finding.stacks()) {
    // Threads with none of the user's code are the runtime's own, and wait in the fold.
    const Frames frames = TellingFrames(group);
    const bool is_main = std::ranges::any_of(
        group.members(), [](const auto& member) { return member.pid() == member.tid(); });
    if (!group.blamed() && (frames.empty() || (!is_main && group.python_stack().empty()))) continue;
    const Element box = row.Add("div", group.blamed() ? "group blamed" : "group");
    AddGroupTitle(box, group);
    AddFrameList(box, frames);
    if (++count == kMostGroups) break;
  }
  return finding.stacks(0).blamed() && !TellingFrames(finding.stacks(0)).empty();
}

void AddProcessTree(Element parent, const pb::Timeline::Setting& setting) {
  if (setting.tree().empty()) return;
  const Element figure = parent.Add("figure");
  figure.Add("figcaption", "", "Processes");
  // The figure, and then the last item at each depth.
  std::vector<Element> holders = {figure.Add("div", "tree").Set("tabindex", "0")};
  std::vector<Element> lists;
  std::string command_above;
  for (const pb::Timeline::Relative& relative : setting.tree()) {
    const size_t depth = relative.depth();
    if (lists.size() == depth) lists.push_back(holders.back().Add("ul"));
    lists.erase(lists.begin() + depth + 1, lists.end());
    holders.erase(holders.begin() + depth + 1, holders.end());
    const Element item = holders.emplace_back(lists.back().Add("li"));
    AddRelative(item.Add("div", pb::Timeline::Relative::Part_Name(relative.part())), relative,
                command_above);
  }
  if (setting.left_out() > 0)
    figure.Add("p", "quiet", fmt::format("and {} more", setting.left_out()));
}

void AddStackFolds(Element folds, const pb::Finding& finding) {
  constexpr int kMostGroups = 100;
  const auto add = [&](std::string_view title, const auto& holder) {
    const std::string stacks = StacksText(holder.native_stack(), holder.python_stack());
    if (!stacks.empty()) folds.Fold(title).Add("pre", "stack", stacks);
  };
  add("Stack", finding);
  if (finding.sender().relation() != pb::Sender::SELF) add("Sender's stack", finding.sender());
  if (finding.stacks().empty()) return;
  size_t threads = 0;
  for (const pb::StackGroup& group : finding.stacks()) threads += group.members_size();
  const Element merged = folds.Fold(
      "Merged stacks",
      fmt::format("{} in {}", Counted(threads, "thread"), Counted(finding.stacks_size(), "group")));
  for (const pb::StackGroup& group : finding.stacks() | std::views::take(kMostGroups)) {
    AddGroupTitle(merged, group);
    const std::string stacks = StacksText(group.native_stack(), group.python_stack());
    if (!stacks.empty()) merged.Add("pre", "stack", stacks);
  }
  if (finding.stacks_size() > kMostGroups)
    merged.Add("p", "quiet", LeftOutPhrase(finding.stacks_size() - kMostGroups));
}

}  // namespace rankwatch
