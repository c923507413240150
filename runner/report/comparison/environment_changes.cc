#include "runner/report/comparison/environment_changes.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <map>
#include <set>
#include <vector>

#include "runner/report/text/wording.h"
#include "runner/text/fact_names.h"
#include "runner/text/phrases.h"

namespace rankwatch {
namespace {

using EnvironmentChange = pb::Comparison::Difference;

// The values that each name has on any node or in any process.
using ValuesByName = std::map<std::string, std::set<std::string>>;

struct Surroundings {
  ValuesByName libraries;
  ValuesByName library_paths;
  ValuesByName facts;
  ValuesByName labels;
  bool has_nodes = false;
};

// Marks a fact that was probed in an entry's own environment, which may have another NCCL.
constexpr std::string_view kOfEntries = " for entries";

void AddNodeSurroundings(const pb::Report& report, Surroundings& surroundings) {
  std::set<std::string_view> hosts;
  for (const pb::NodeFacts& node : report.nodes()) {
    hosts.insert(node.host());
    for (const pb::Fact& found : node.facts()) {
      // The tier that the workers got says more than the one that was to be had.
      if (found.presence() == pb::Presence::not_probed || found.name() == fact::kWitness) continue;
      surroundings.facts[found.name() + std::string(node.key().empty() ? "" : kOfEntries)].insert(
          FactAnswer(found));
    }
  }
  if (hosts.empty()) return;
  surroundings.has_nodes = true;
  surroundings.facts["nodes"].insert(std::to_string(hosts.size()));
}

Surroundings SurroundingsOf(std::span<const pb::Report* const> reports) {
  Surroundings surroundings;
  for (const pb::Report* report : reports) {
    AddNodeSurroundings(*report, surroundings);
    if (report->witness() != pb::Tier::automatic) {
      surroundings.facts[fact::kWitness].insert(pb::Tier::Value_Name(report->witness()));
    }
    for (const pb::Library& library : report->libraries()) {
      surroundings.libraries[library.name()].emplace(
          library.version().empty() ? BaseName(library.path()) : library.version());
      surroundings.library_paths[library.name()].insert(library.path());
    }
    for (const auto& [key, value] : report->labels()) surroundings.labels[key].insert(value);
  }
  return surroundings;
}

std::string ValuesPhrase(const ValuesByName& values, const std::string& name, const char* none) {
  const auto found = values.find(name);
  return found == values.end() ? none : fmt::to_string(fmt::join(found->second, " and "));
}

// What was loaded, what was probed, and what was probed for an entry are mostly the same.
bool IsSameChange(const EnvironmentChange& one, const EnvironmentChange& other) {
  const auto lower = [](unsigned char c) { return std::tolower(c); };
  const auto name = [](const auto& change) {
    return change.name().substr(0, change.name().find(kOfEntries));
  };
  return one.base() == other.base() && one.new_() == other.new_() &&
         std::ranges::equal(name(one), name(other), {}, lower, lower);
}

}  // namespace

void AddEnvironmentChanges(std::span<const pb::Report* const> base,
                           std::span<const pb::Report* const> now, pb::Comparison& comparison) {
  const int cell = comparison.cells_size() - 1;
  const Surroundings before = SurroundingsOf(base);
  const Surroundings after = SurroundingsOf(now);
  std::vector<EnvironmentChange> changes;
  // `none` is the value of a name that a side lacks; with null, such a name is passed over.
  const auto add = [&](EnvironmentChange::Kind kind, ValuesByName Surroundings::* part,
                       const char* none) {
    ValuesByName names = before.*part;
    names.insert((after.*part).begin(), (after.*part).end());
    for (const auto& [name, values] : names) {
      if (!none && !((before.*part).contains(name) && (after.*part).contains(name))) continue;
      EnvironmentChange change;
      change.set_kind(kind);
      change.set_cell(cell);
      change.set_name(name);
      change.set_base(ValuesPhrase(before.*part, name, none));
      change.set_new_(ValuesPhrase(after.*part, name, none));
      if (kind == EnvironmentChange::library) {
        change.set_path(ValuesPhrase(after.library_paths, name, ""));
      }
      const auto is_same = [&](const auto& told) { return IsSameChange(told, change); };
      if (change.base() != change.new_() &&
          (kind == EnvironmentChange::label || std::ranges::none_of(changes, is_same))) {
        changes.push_back(change);
      }
    }
  };
  add(EnvironmentChange::library, &Surroundings::libraries, "not seen");
  add(EnvironmentChange::node, &Surroundings::facts, nullptr);
  add(EnvironmentChange::label, &Surroundings::labels, "not set");
  comparison.mutable_environment()->Add(changes.begin(), changes.end());
  if (before.has_nodes != after.has_nodes) {
    comparison.mutable_cells(cell)->add_notes(
        fmt::format("the {} recorded no node facts, so none are compared",
                    after.has_nodes ? "baseline" : "run"));
  }
}

}  // namespace rankwatch
