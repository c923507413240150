#include "runner/report/html/facts.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <ranges>
#include <set>
#include <string>
#include <vector>

#include "runner/report/html/evidence.h"
#include "runner/report/html/wording.h"
#include "runner/report/sections/nccl_sections.h"
#include "runner/report/text/wording.h"
#include "runner/text/counted.h"
#include "runner/text/fact_names.h"

namespace rankwatch {
namespace {

// A node whose driver is broken is not one without GPUs.
std::string GpusRemark(const pb::NodeFacts& node) {
  const auto gpus = std::ranges::find(node.facts(), fact::kGpu, &pb::Fact::name);
  if (gpus == node.facts().end()) return "";
  return "GPUs: " + (gpus->presence() == pb::Presence::absent ? "none" : FactAnswer(*gpus));
}

// Nodes with equal values share a table, which has the details of the first.
void AddNodeFolds(Element folds, const pb::Report& report) {
  constexpr size_t kMostKinds = 32;
  std::map<std::string, std::vector<const pb::NodeFacts*>> kinds;
  for (const pb::NodeFacts& node : report.nodes()) {
    std::string values;
    for (const pb::Fact& fact : node.facts()) values += "\n" + fact.name() + FactAnswer(fact);
    kinds[values].push_back(&node);
  }
  for (const auto& [values, nodes] : kinds | std::views::take(kMostKinds)) {
    const pb::NodeFacts& first = *nodes.front();
    std::set<std::string_view> hosts;
    for (const pb::NodeFacts* node : nodes) hosts.insert(node->host());
    const Element fold =
        folds.Fold(hosts.size() == 1 ? "Node " + first.host() : Counted(hosts.size(), "like node"),
                   GpusRemark(first));
    if (hosts.size() > 1) fold.Add("p", "quiet", fmt::to_string(fmt::join(hosts, ", ")));
    const Element table = fold.Table({"Fact", "Value", "Detail"});
    for (const pb::Fact& fact : first.facts()) {
      table.Row({fact.name(), FactAnswer(fact),
                 fact.detail() + (fact.remedy().empty() ? "" : "\n" + fact.remedy())});
    }
  }
  if (kinds.size() > kMostKinds) folds.Add("p", "quiet", LeftOutPhrase(kinds.size() - kMostKinds));
}

// As one text, since a real file has thousands of lines.
void AddWaiverFold(Element folds, const pb::Report& report) {
  if (report.waivers().empty()) return;
  std::string lines;
  for (const pb::Waiver& waiver : report.waivers())
    lines += fmt::format("{}: {}\n", WaiverPlace(waiver), waiver.text());
  folds.Fold("Waivers", Counted(report.waivers_size(), "line") + " for this platform")
      .Add("pre", "stack", lines);
}

}  // namespace

void AddRunFacts(Element main, const pb::Report& report) {
  const Element panel = main.Section("run", "Run").Add("div", "panel");
  const Element facts = panel.Add("dl", "facts");
  facts.Term("Started", report.started());
  facts.Term("Exit status", std::to_string(report.exit_status()));
  if (report.witness() != pb::Tier::automatic)
    facts.Term("Witness", pb::Tier::Value_Name(report.witness()));
  if (!report.notes().empty()) {
    const Element notes = facts.Term("Notes").Add("ul");
    for (const std::string& note : report.notes()) notes.Add("li", "", note);
  }
  const Element files = facts.Term("Beside this");
  for (const char* file : {"report.json", "junit.xml"}) files.Word("a", "", file).Set("href", file);
  const Element folds = panel.Add("div", "folds");
  AddNodeFolds(folds, report);
  if (!report.libraries().empty()) {
    std::set<std::string> names;
    for (const pb::Library& library : report.libraries())
      names.insert(library.name() + (library.version().empty() ? "" : " " + library.version()));
    AddTable(folds.Fold("Libraries", fmt::to_string(fmt::join(names, ", "))),
             LibraryTable(report.libraries()));
  }
  AddWaiverFold(folds, report);
}

}  // namespace rankwatch
