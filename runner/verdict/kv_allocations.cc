#include "runner/verdict/kv_allocations.h"

namespace rankwatch {
namespace {

bool MayStillMatter(const pb::Event& event, const Incident& incident) {
  const pb::Whereabouts& where = event.kv_line().whereabouts();
  const int shared = std::min(where.tests_size(), incident.Tests().size());
  const bool same_test =
      shared > 0 &&
      std::equal(where.tests().begin(), where.tests().begin() + shared, incident.Tests().begin());
  if (event.time_ns() > incident.time && !same_test) return false;  // Lines are read a little late.
  const bool helper = incident.process.whereabouts().role() == pb::Whereabouts::DESCENDANT;
  return same_test || where.phase() != pb::Phase::call ||
         (helper && incident.process.started_ns() < event.time_ns());
}

// Some programs give an allocation's size on one line and its tokens or blocks on the next.
bool Completes(const pb::KvAllocation& allocation, const pb::KvLine& line) {
  return (allocation.bytes() == 0 || line.bytes() == 0) &&
         (allocation.tokens() == 0 || line.tokens() == 0) &&
         (allocation.blocks() == 0 || line.blocks() == 0);
}

}  // namespace

std::vector<pb::KvAllocation> KvAllocationsBefore(const GangRecord& gang,
                                                  const Incident& incident) {
  constexpr size_t kMostKept = 16;
  std::vector<pb::KvAllocation> allocations;
  for (const pb::Event& event : gang.evidence) {
    if (!event.has_kv_line() || event.worker() != incident.worker ||
        !MayStillMatter(event, incident))
      continue;
    const pb::KvLine& line = event.kv_line();
    const std::string test =
        line.whereabouts().tests().empty() ? "" : *line.whereabouts().tests().rbegin();
    if (allocations.empty() || allocations.back().test() != test ||
        !Completes(allocations.back(), line)) {
      allocations.emplace_back();
    }
    pb::KvAllocation& allocation = allocations.back();
    allocation.set_bytes(allocation.bytes() + line.bytes());
    allocation.set_tokens(allocation.tokens() + line.tokens());
    allocation.set_blocks(allocation.blocks() + line.blocks());
    allocation.set_line(allocation.line() + (allocation.line().empty() ? "" : "\n") + line.line());
    allocation.set_source("log");
    allocation.set_test(test);
    allocation.set_seconds_before(std::max(0.0, Seconds(incident.time - event.time_ns())));
  }
  allocations.erase(allocations.begin(),
                    allocations.end() - std::min(allocations.size(), kMostKept));
  return allocations;
}

}  // namespace rankwatch
