#include "runner/report/sections/kv_sections.h"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "runner/report/text/printable.h"
#include "runner/text/counted.h"
#include "runner/text/phrases.h"

namespace rankwatch {
namespace {

// "2 GiB VERB (65536 tokens, 512 blocks)".
std::string KvAmountLine(const auto& allocation, std::string_view verb) {
  std::vector<std::string> amounts;
  if (allocation.bytes() > 0) amounts.push_back(BytesPhrase(allocation.bytes()));
  if (allocation.tokens() > 0) amounts.push_back(Counted(allocation.tokens(), "token"));
  if (allocation.blocks() > 0) amounts.push_back(Counted(allocation.blocks(), "block"));
  std::string line = fmt::format("{} {}", amounts.empty() ? "a cache" : amounts.front(), verb);
  if (amounts.size() > 1) line += " (" + Joined(std::span(amounts).subspan(1), ", ") + ")";
  return line;
}

std::string KvTotalsLine(const pb::KvTrace& trace) {
  std::vector<std::string> parts;
  if (trace.peak_bytes() > 0 || trace.live_bytes() > 0 || trace.in_flight_bytes() > 0) {
    parts.push_back(fmt::format("{} live, peak {}", BytesPhrase(trace.live_bytes()),
                                BytesPhrase(trace.peak_bytes())));
  }
  if (trace.in_flight_bytes() > 0) {
    parts.push_back(BytesPhrase(trace.in_flight_bytes()) + " in flight");
  }
  if (trace.peak_block_bytes() > 0) {
    parts.push_back(fmt::format("blocks {}, peak {}", BytesPhrase(trace.block_bytes()),
                                BytesPhrase(trace.peak_block_bytes())));
  }
  return Joined(parts, "; ");
}

std::string KvEventLine(const pb::KvEvent& event) {
  const bool of_pool =
      event.kind() == pb::KvEvent::pool_allocation || event.kind() == pb::KvEvent::pool_free;
  std::string_view verb = "allocated";
  if (event.kind() == pb::KvEvent::pool_free || event.kind() == pb::KvEvent::block_free) {
    verb = "freed";
  }
  if (event.in_flight()) verb = "in flight";
  if (event.failed()) verb = "refused";
  const std::string pool = event.label().empty() ? std::to_string(event.pool()) : event.label();
  return fmt::format("{}pool {}: {}", of_pool ? "" : "blocks of ", pool, KvAmountLine(event, verb));
}

std::string AllocationLine(const pb::KvAllocation& allocation, const pb::Finding& finding) {
  std::string verb =
      fmt::format("{} {} earlier", allocation.in_flight() ? "in flight, asked for" : "allocated",
                  SecondsPhrase(allocation.seconds_before()));
  if (!allocation.test().empty() && allocation.test() != finding.test()) {
    verb += " in " + allocation.test();
  }
  return KvAmountLine(allocation, verb);
}

}  // namespace

Section KvAllocationsSection(const pb::Finding& finding, Detail detail) {
  Section section{.label = "kv cache", .title = "KV cache"};
  for (const pb::KvAllocation& one : finding.kv_allocations() | std::views::reverse)
    section.rows.push_back(PrintableLine(AllocationLine(one, finding)));
  if (detail == Detail::kBrief) return section;
  section.table = {.title = "KV-cache allocations",
                   .columns = {"When", "Size", "Tokens", "Blocks", "Source", "Line"},
                   .ends_in_code = true};
  for (const pb::KvAllocation& one : SectionTable::Newest(finding.kv_allocations())) {
    section.table.rows.push_back({SecondsPhrase(one.seconds_before()) + " earlier",
                                  BytesOrNothing(one.bytes()), CountOrNothing(one.tokens()),
                                  CountOrNothing(one.blocks()), one.source(), one.line()});
  }
  return section;
}

Section KvTotalsSection(const pb::Finding& finding, Detail /*detail*/) {
  return {.label = "kv trace", .rows = {KvTotalsLine(finding.kv_trace())}};
}

Section KvEventsSection(const pb::Finding& finding, Detail detail) {
  Section section{.label = "kv events"};
  if (detail == Detail::kBrief) return section;
  const auto& events = finding.kv_trace().events();
  for (const pb::KvEvent& one : events | std::views::reverse)
    section.rows.push_back(PrintableLine(WithOffset(KvEventLine(one), one.time_ns(), finding)));
  section.table = {"Last KV-cache events",
                   {"When", "Event", "Pool", "Size", "Tokens", "Blocks", "Label"}};
  for (const pb::KvEvent& one : SectionTable::Newest(events)) {
    std::string kind = pb::KvEvent::Kind_Name(one.kind());
    std::ranges::replace(kind, '_', ' ');
    if (one.in_flight()) kind += ", in flight";
    if (one.failed()) kind += ", refused";
    section.table.rows.push_back({OffsetPhrase(one.time_ns(), finding.time_ns()), kind,
                                  fmt::format("{:#x}", one.pool()), BytesOrNothing(one.bytes()),
                                  CountOrNothing(one.tokens()), CountOrNothing(one.blocks()),
                                  one.label()});
  }
  return section;
}

}  // namespace rankwatch
