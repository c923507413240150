#include "runner/report/blocks/recorded_lines.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <vector>

#include "runner/report/text/printable.h"
#include "runner/report/text/wording.h"
#include "runner/text/counted.h"
#include "runner/text/phrases.h"

namespace rankwatch {
namespace {

// A line for each of `items`, which are oldest first.
std::string NewestFirst(const auto& items, Detail detail, const auto& line_of) {
  constexpr size_t kBriefItems = 3;
  std::string text;
  for (const auto& item : std::views::reverse(items)) text += PrintableLine(line_of(item)) + "\n";
  return detail == Detail::kFull ? text : FirstLines(text, kBriefItems);
}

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

std::string WithOffset(const std::string& line, std::int64_t time_ns, const pb::Finding& finding) {
  const std::string offset = OffsetPhrase(time_ns, finding.time_ns());
  return offset.empty() ? line : line + ", " + offset;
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

std::string AllocationLine(const pb::KvAllocation& allocation, const pb::Finding& finding) {
  std::string verb =
      fmt::format("{} {} earlier", allocation.in_flight() ? "in flight, asked for" : "allocated",
                  SecondsPhrase(allocation.seconds_before()));
  if (!allocation.test().empty() && allocation.test() != finding.test()) {
    verb += " in " + allocation.test();
  }
  return KvAmountLine(allocation, verb);
}

void AddKvRows(Block& block, const pb::Finding& finding, Detail detail) {
  block.Row("kv cache", NewestFirst(finding.kv_allocations(), detail, [&](const auto& allocation) {
              return AllocationLine(allocation, finding);
            }));
  block.Row("kv trace", KvTotalsLine(finding.kv_trace()));
  if (detail == Detail::kBrief) return;
  block.Row("kv events", NewestFirst(finding.kv_trace().events(), detail, [&](const auto& event) {
              return WithOffset(KvEventLine(event), event.time_ns(), finding);
            }));
}

void AddCollectiveRows(Block& block, const pb::Finding& finding, Detail detail) {
  const auto& collectives = finding.collectives();
  const bool with_communicator =
      detail == Detail::kFull || std::ranges::any_of(collectives, [&](const pb::Collective& one) {
        return one.communicator() != collectives[0].communicator();
      });
  block.Row("issued", NewestFirst(collectives, detail, [&](const pb::Collective& one) {
              return WithOffset(CollectiveLine(one, with_communicator), one.time_ns(), finding);
            }));
  block.Row("marks", NewestFirst(finding.marks(), detail, [&](const pb::Mark& mark) {
              return WithOffset(mark.text(), mark.time_ns(), finding);
            }));
}

}  // namespace rankwatch
