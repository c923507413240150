#include "runner/report/blocks/consequence_lines.h"

#include <fmt/format.h>

#include <map>
#include <utility>

#include "runner/text/phrases.h"

namespace rankwatch {
namespace {

using Group = std::vector<const pb::Consequence*>;

const std::string& ActionOf(const pb::Consequence& consequence) {
  return consequence.action().empty() ? consequence.summary() : consequence.action();
}

// Actions are worded for one subject.
std::string PluralAction(const std::string& action) {
  using Verb = std::pair<std::string_view, std::string_view>;
  for (const auto& [one, many] : {Verb("was ", "were "), Verb("is ", "are ")}) {
    if (action.starts_with(one)) return std::string(many) + action.substr(one.size());
  }
  return action;
}

std::string GroupLine(const Group& group) {
  const pb::Consequence& first = *group.front();
  std::string subject;
  if (first.is_rank()) {
    std::vector<int> ranks;
    for (const pb::Consequence* member : group) ranks.push_back(member->rank());
    subject = RanksPhrase(std::move(ranks));
  } else if (group.size() == 1) {
    subject = ProcessPhrase(first.pid(), first.command(), first.process_name());
  } else {
    subject = fmt::format("{} processes", group.size());
  }
  const bool one = group.size() == 1 || subject.starts_with("rank ");
  return subject + " " + (one ? ActionOf(first) : PluralAction(ActionOf(first)));
}

}  // namespace

std::vector<std::string> MergedConsequences(const pb::Finding& finding) {
  std::vector<Group> groups;
  std::map<std::pair<bool, std::string_view>, size_t> positions;
  for (const pb::Consequence& consequence : finding.consequences()) {
    const auto [position, is_new] =
        positions.try_emplace({consequence.is_rank(), ActionOf(consequence)}, groups.size());
    if (is_new) groups.emplace_back();
    groups[position->second].push_back(&consequence);
  }
  std::vector<std::string> lines;
  lines.reserve(groups.size());
  for (const Group& group : groups) lines.push_back(GroupLine(group));
  return lines;
}

std::string ConsequenceLine(const pb::Consequence& consequence) {
  std::string place = consequence.unranked() ? "" : RanksPhrase({consequence.rank()});
  if (!consequence.host().empty()) place += (place.empty() ? "on " : " on ") + consequence.host();
  return fmt::format(
      "{}{}{} {}", place, place.empty() ? "" : ": ",
      ProcessPhrase(consequence.pid(), consequence.command(), consequence.process_name()),
      consequence.summary());
}

}  // namespace rankwatch
