#include "runner/verdict/collectives/kv_allocations.h"

#include <fmt/format.h>

#include <algorithm>

#include "runner/text/phrases.h"
#include "runner/verdict/collectives/communicators.h"

namespace rankwatch {
namespace {

bool MayStillMatter(const pb::Event& event, const Incident& incident) {
  const pb::Whereabouts& where = event.kv_line().whereabouts();
  const int shared = std::min(where.tests_size(), incident.Tests().size());
  const bool same_test =
      shared > 0 &&
      std::equal(where.tests().begin(), where.tests().begin() + shared, incident.Tests().begin());
  if (event.time_ns() > incident.time && !same_test) return false;  // Lines are read a little late.
  const bool descendant = incident.process.whereabouts().role() == pb::Whereabouts::DESCENDANT;
  return same_test || where.phase() != pb::Phase::call ||
         (descendant && incident.process.started_ns() < event.time_ns());
}

// Some programs give an allocation's size on one line and its tokens or blocks on the next.
bool Completes(const pb::KvAllocation& allocation, const pb::KvLine& line) {
  return (allocation.bytes() == 0 || line.bytes() == 0) &&
         (allocation.tokens() == 0 || line.tokens() == 0) &&
         (allocation.blocks() == 0 || line.blocks() == 0);
}

double SecondsSince(const pb::KvEvent& event, std::int64_t now) {
  return std::max(0.0, Seconds(now - event.time_ns()));
}

void AddRecordedPools(const GangRecord& gang, const Incident& incident,
                      std::vector<pb::KvAllocation>& allocations) {
  const pb::Recording* recording = RecordingAt(gang, incident);
  if (!recording) return;
  for (const pb::KvEvent& pool : recording->kv().pools()) {
    pb::KvAllocation& allocation = allocations.emplace_back();
    allocation.set_bytes(pool.bytes());
    allocation.set_tokens(pool.tokens());
    allocation.set_blocks(pool.blocks());
    allocation.set_source("recorder");
    allocation.set_seconds_before(SecondsSince(pool, incident.time));
    allocation.set_line(pool.label());
    allocation.set_in_flight(pool.in_flight());
    // A witness hears of a test's start a little late.
    constexpr std::int64_t kLag = 100'000'000;
    const std::string test = gang.TestAt(pool.time_ns() + kLag);
    if (!incident.Tests().empty() && (pool.in_flight() || test == incident.Tests()[0])) {
      allocation.set_test(*incident.Tests().rbegin());
    } else if (test == gang.TestAt(pool.time_ns())) {
      allocation.set_test(test);
    }
  }
  std::ranges::stable_sort(allocations, std::greater(), &pb::KvAllocation::seconds_before);
}

std::string PoolPhrase(const pb::KvEvent& pool) {
  return BytesPhrase(pool.bytes()) + (pool.label().empty() ? "" : " for \"" + pool.label() + "\"");
}

}  // namespace

std::vector<pb::KvAllocation> KvAllocationsBefore(const GangRecord& gang,
                                                  const Incident& incident) {
  constexpr size_t kMostKept = 16;
  std::vector<pb::KvAllocation> allocations;
  for (const pb::Event& event : gang.evidence.OfKinds({pb::Event::kKvLine})) {
    if (event.worker() != incident.worker || !MayStillMatter(event, incident)) continue;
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
  AddRecordedPools(gang, incident, allocations);
  allocations.erase(allocations.begin(),
                    allocations.end() - std::min(allocations.size(), kMostKept));
  return allocations;
}

std::string KvTroublePhrase(const pb::KvTrace& trace, std::int64_t now) {
  const pb::KvEvent* last = &pb::KvEvent::default_instance();
  for (const pb::KvEvent& event : trace.events()) {
    if (event.kind() == pb::KvEvent::pool_allocation && (event.in_flight() || !last->in_flight()))
      last = &event;
  }
  const std::string ago = SecondsPhrase(SecondsSince(*last, now));
  if (last->in_flight())
    return fmt::format("KV cache: allocating {}, begun {} earlier", PoolPhrase(*last), ago);
  if (last->failed())
    return fmt::format("KV cache: allocating {} had failed {} earlier", PoolPhrase(*last), ago);
  return "";
}

std::string KvMomentPhrase(const pb::KvTrace& trace, std::int64_t now) {
  constexpr double kJustS = 30;
  if (trace.pools().empty()) return "";
  const pb::KvEvent& last = *trace.pools().rbegin();
  if (last.in_flight())
    return fmt::format(" while allocating a {} KV cache", BytesPhrase(trace.in_flight_bytes()));
  if (SecondsSince(last, now) > kJustS) return "";
  return fmt::format(" {} after allocating a {} KV cache", SecondsPhrase(SecondsSince(last, now)),
                     BytesPhrase(last.bytes()));
}

}  // namespace rankwatch
