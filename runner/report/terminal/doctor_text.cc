#include "runner/report/terminal/doctor_text.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "runner/report/text/printable.h"
#include "runner/report/text/wording.h"
#include "runner/text/counted.h"
#include "runner/text/hosts_phrase.h"

namespace rankwatch {
namespace {

constexpr size_t kMarkWidth = 9;
constexpr size_t kFactWidth = 14;

// The nodes that give the same answer, and the fact of the first of them.
struct LikeNodes {
  const pb::Fact* fact;
  std::vector<std::string> hosts;
  bool same_details = true;
};

// The most common first. `by_reason` also parts nodes that lack a thing for different reasons.
std::vector<LikeNodes> GroupNodes(const pb::Diagnostics& diagnostics, const std::string& name,
                                  bool by_reason) {
  const auto likeness = [&](const pb::Fact& fact) {
    if (!by_reason) return FactAnswer(fact);
    return FactAnswer(fact) + fact.remedy() +
           (fact.presence() == pb::Presence::present ? fact.path() : fact.detail());
  };
  std::vector<LikeNodes> groups;
  for (const pb::NodeFacts& node : diagnostics.nodes()) {
    const auto fact = std::ranges::find(node.facts(), name, &pb::Fact::name);
    if (fact == node.facts().end()) continue;
    auto group = std::ranges::find(groups, likeness(*fact),
                                   [&](const LikeNodes& like) { return likeness(*like.fact); });
    if (group == groups.end()) group = groups.insert(group, {&*fact});
    group->hosts.push_back(node.host());
    group->same_details = group->same_details && group->fact->detail() == fact->detail();
  }
  std::ranges::stable_sort(groups, std::greater(),
                           [](const LikeNodes& like) { return like.hosts.size(); });
  return groups;
}

Heading MarkOf(const pb::Fact& fact) {
  if (fact.presence() == pb::Presence::absent) return {"missing", Tone::kWarning};
  if (fact.presence() != pb::Presence::present) return {"BROKEN", Tone::kBad};
  return fact.remedy().empty() ? Heading{"ok", Tone::kGood} : Heading{"limited", Tone::kWarning};
}

std::string FactWords(const LikeNodes& like) {
  const pb::Fact& fact = *like.fact;
  if (fact.presence() != pb::Presence::present) return fact.detail();
  std::vector<std::string> parts = {fact.value()};
  if (!fact.path().empty()) parts.push_back(fact.path());
  if (like.same_details && !fact.detail().empty()) parts.push_back(fact.detail());
  return Joined(parts, "; ");
}

// `text` after `margin`, broken between words, its further lines below the first.
std::string HangingRow(const std::string& margin, std::string_view text) {
  constexpr size_t kIndent = 2 + kMarkWidth + kFactWidth;
  constexpr size_t kRoom = 120 - kIndent;
  std::string rest = PrintableLine(text);
  std::string row = margin;
  while (rest.size() > kRoom) {
    const size_t cut = std::min(rest.rfind(' ', kRoom), rest.find(' ', kRoom));
    if (cut == std::string::npos) break;
    row += rest.substr(0, cut) + "\n" + std::string(kIndent, ' ');
    rest.erase(0, cut + 1);
  }
  return row + rest + "\n";
}

std::string FactRows(const std::string& name, const std::vector<LikeNodes>& groups,
                     std::string& last_remedy, Style style) {
  std::string rows;
  for (const LikeNodes& like : groups) {
    const Heading mark = MarkOf(*like.fact);
    const std::string hosts = groups.size() > 1 ? HostsPhrase(like.hosts) + ": " : "";
    rows +=
        HangingRow(fmt::format("  {}{:{}}",
                               Paint(fmt::format("{:{}}", mark.word, kMarkWidth), mark.tone, style),
                               rows.empty() ? PrintableLine(name) : "", kFactWidth),
                   hosts + FactWords(like));
    const std::string& remedy = like.fact->remedy();
    if (std::exchange(last_remedy, remedy) != remedy && !remedy.empty())
      rows += HangingRow(std::string(2 + kMarkWidth + kFactWidth, ' '), "remedy: " + remedy);
  }
  return rows;
}

}  // namespace

pb::Diagnostics CompareNodes(std::span<const pb::NodeFacts> nodes) {
  pb::Diagnostics diagnostics;
  diagnostics.mutable_nodes()->Assign(nodes.begin(), nodes.end());
  if (nodes.empty()) return diagnostics;
  for (const pb::Fact& fact : nodes.front().facts()) {
    const std::vector<LikeNodes> groups = GroupNodes(diagnostics, fact.name(), false);
    if (groups.size() < 2) continue;
    pb::Diagnostics::Difference& difference = *diagnostics.add_differences();
    difference.set_fact(fact.name());
    for (const LikeNodes& like : groups) {
      pb::Diagnostics::Difference::Side& side = *difference.add_sides();
      side.set_value(FactAnswer(*like.fact));
      side.mutable_hosts()->Assign(like.hosts.begin(), like.hosts.end());
    }
  }
  return diagnostics;
}

std::string DoctorText(const pb::Diagnostics& diagnostics, Style style) {
  if (diagnostics.nodes().empty()) return "";
  std::vector<std::string> hosts;
  for (const pb::NodeFacts& node : diagnostics.nodes()) hosts.push_back(node.host());
  std::string text =
      fmt::format("{}: {}\n", Counted(hosts.size(), "node"), PrintableLine(HostsPhrase(hosts)));
  std::string last_remedy;
  for (const pb::Fact& fact : diagnostics.nodes(0).facts())
    text += FactRows(fact.name(), GroupNodes(diagnostics, fact.name(), true), last_remedy, style);
  std::vector<std::string> names;
  for (const pb::Diagnostics::Difference& difference : diagnostics.differences())
    names.push_back(difference.fact());
  if (!names.empty())
    return text + Paint("The nodes differ in " + Joined(names, ", ") + ".", Tone::kWarning, style) +
           "\n";
  return text + (hosts.size() > 1 ? "The nodes are alike.\n" : "");
}

}  // namespace rankwatch
