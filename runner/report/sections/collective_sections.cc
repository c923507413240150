#include "runner/report/sections/collective_sections.h"

#include <fmt/format.h>

#include <algorithm>

#include "runner/report/text/printable.h"

namespace rankwatch {
namespace {

std::string CollectiveLine(const pb::Collective& collective, bool with_communicator) {
  std::string line = collective.function();
  if (collective.position() > 0) line += fmt::format(" #{}", collective.position());
  if (collective.count() > 0) {
    line += fmt::format(" of {} {}", collective.count(),
                        collective.type().empty() ? "elements" : collective.type());
  }
  if (with_communicator) {
    line += fmt::format(" as rank {} of {} in communicator {:#x}", collective.rank(),
                        collective.ranks(), collective.communicator());
  }
  if (collective.captured()) return line + " (captured into a graph)";
  // NCCL tells only that a call was enqueued.
  return collective.finished() || collective.source() == "nccl" ? line : line + " (unfinished)";
}

}  // namespace

Section CollectivesSection(const pb::Finding& finding, Detail detail) {
  const auto& collectives = finding.collectives();
  const bool with_communicator =
      detail == Detail::kFull || std::ranges::any_of(collectives, [&](const pb::Collective& one) {
        return one.communicator() != collectives[0].communicator();
      });
  Section section{.label = "issued", .after_stacks = true};
  for (const pb::Collective& one : collectives | std::views::reverse) {
    section.rows.push_back(
        PrintableLine(WithOffset(CollectiveLine(one, with_communicator), one.time_ns(), finding)));
  }
  if (detail == Detail::kBrief) return section;
  section.table = {"Last collectives",
                   {"When", "Collective", "Elements", "Communicator", "Position", "Rank", "State"}};
  for (const pb::Collective& one : SectionTable::Newest(collectives)) {
    section.table.rows.push_back(
        {OffsetPhrase(one.time_ns(), finding.time_ns()), one.function(),
         fmt::format("{} {}", one.count(), one.type()), fmt::format("{:#x}", one.communicator()),
         std::to_string(one.position()), fmt::format("{} of {}", one.rank(), one.ranks()),
         one.finished() ? "finished" : "unfinished"});
  }
  return section;
}

Section MarksSection(const pb::Finding& finding, Detail detail) {
  Section section{.label = "marks", .after_stacks = true};
  for (const pb::Mark& mark : finding.marks() | std::views::reverse)
    section.rows.push_back(PrintableLine(WithOffset(mark.text(), mark.time_ns(), finding)));
  if (detail == Detail::kBrief) return section;
  section.table = {"Marks", {"When", "Text"}};
  for (const pb::Mark& mark : SectionTable::Newest(finding.marks()))
    section.table.rows.push_back({OffsetPhrase(mark.time_ns(), finding.time_ns()), mark.text()});
  return section;
}

}  // namespace rankwatch
