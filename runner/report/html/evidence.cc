#include "runner/report/html/evidence.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "runner/report/text/block.h"
#include "runner/report/blocks/consequence_lines.h"
#include "runner/report/blocks/core_block.h"
#include "runner/report/text/stack_text.h"
#include "runner/report/text/wording.h"
#include "runner/text/phrases.h"

namespace rankwatch {
namespace {

constexpr int kMostEvidenceRows = 64;

std::string CountOrNothing(std::uint64_t count) { return count > 0 ? std::to_string(count) : ""; }
std::string BytesOrNothing(std::uint64_t bytes) { return bytes > 0 ? BytesPhrase(bytes) : ""; }

// Newest first.
auto LastRows(const auto& records) {
  return records | std::views::reverse | std::views::take(kMostEvidenceRows);
}

void AddCollectivesFold(Element folds, const pb::Finding& finding) {
  if (finding.collectives().empty()) return;
  const Element table =
      folds.Fold("Last collectives")
          .Table({"When", "Collective", "Elements", "Communicator", "Position", "Rank", "State"});
  for (const pb::Collective& one : LastRows(finding.collectives())) {
    table.Row({OffsetPhrase(one.time_ns(), finding.time_ns()), one.function(),
               fmt::format("{} {}", one.count(), one.type()),
               fmt::format("{:#x}", one.communicator()), std::to_string(one.position()),
               fmt::format("{} of {}", one.rank(), one.ranks()),
               one.finished() ? "finished" : "unfinished"});
  }
}

void AddKvFolds(Element folds, const pb::Finding& finding) {
  if (!finding.kv_allocations().empty()) {
    const Element table = folds.Fold("KV-cache allocations")
                              .Table({"When", "Size", "Tokens", "Blocks", "Source", "Line"});
    for (const pb::KvAllocation& one : LastRows(finding.kv_allocations())) {
      table
          .Row({SecondsPhrase(one.seconds_before()) + " earlier", BytesOrNothing(one.bytes()),
                CountOrNothing(one.tokens()), CountOrNothing(one.blocks()), one.source()})
          .Add("td")
          .Add("code", "", one.line());
    }
  }
  if (finding.kv_trace().events().empty()) return;
  const Element table = folds.Fold("Last KV-cache events")
                            .Table({"When", "Event", "Pool", "Size", "Tokens", "Blocks", "Label"});
  for (const pb::KvEvent& one : LastRows(finding.kv_trace().events())) {
    std::string kind = pb::KvEvent::Kind_Name(one.kind());
    std::ranges::replace(kind, '_', ' ');
    if (one.in_flight()) kind += ", in flight";
    if (one.failed()) kind += ", refused";
    table.Row({OffsetPhrase(one.time_ns(), finding.time_ns()), kind,
               fmt::format("{:#x}", one.pool()), BytesOrNothing(one.bytes()),
               CountOrNothing(one.tokens()), CountOrNothing(one.blocks()), one.label()});
  }
}

}  // namespace

void AddEvidenceFolds(Element folds, const pb::Finding& finding) {
  if (!finding.last_output().empty()) folds.Fold("Output").Add("pre", "", finding.last_output());
  if (!finding.consequences().empty()) {
    std::string lines;
    for (const pb::Consequence& one : finding.consequences()) lines += ConsequenceLine(one) + "\n";
    folds.Fold("Consequences").Add("pre", "", lines);
  }
  AddCollectivesFold(folds, finding);
  AddKvFolds(folds, finding);
  if (!finding.marks().empty()) {
    const Element table = folds.Fold("Marks").Table({"When", "Text"});
    for (const pb::Mark& mark : LastRows(finding.marks()))
      table.Row({OffsetPhrase(mark.time_ns(), finding.time_ns()), mark.text()});
  }
  if (!finding.libraries().empty()) AddLibraryTable(folds.Fold("Libraries"), finding.libraries());
  if (!finding.has_core()) return;
  Block block({});
  AddCore(block, finding.core(), StacksText(finding.native_stack(), finding.python_stack()));
  folds.Fold("Core summary").Add("pre", "stack", block.text());
}

void AddLibraryTable(Element parent,
                     const google::protobuf::RepeatedPtrField<pb::Library>& libraries) {
  const Element table = parent.Table({"Library", "Version", "Path"});
  for (const pb::Library& library : libraries) {
    table.Row({library.name(), library.version().empty() ? "not known" : library.version()})
        .Add("td")
        .Add("code", "", library.path());
  }
}

}  // namespace rankwatch
