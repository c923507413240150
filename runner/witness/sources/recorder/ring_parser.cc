#include "runner/witness/sources/recorder/ring_parser.h"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <map>
#include <vector>

#include "runner/text/utf8.h"

namespace rankwatch {
namespace {

using ring::Ring;
using ring::Word;

constexpr size_t kMostShownCalls = 16;
constexpr size_t kMostKvEvents = 32;  // Of pools, and again of blocks.

// Word by word, and in order: whoever sees a member's new position must also see what the writer
// stored before it. Without the fence aarch64 may load a later word first.
template <typename T>
T RingValueAt(std::string_view bytes, size_t offset) {
  static_assert(sizeof(T) % sizeof(Word) == 0);
  T value;
  for (size_t at = 0; at < sizeof value; at += sizeof(Word)) {
    std::memcpy(reinterpret_cast<char*>(&value) + at, bytes.data() + offset + at, sizeof(Word));
    std::atomic_thread_fence(std::memory_order_acquire);
  }
  return value;
}

template <size_t Size>
std::string RingText(const std::array<char, Size>& field) {
  return ValidText({field.data(), strnlen(field.data(), Size)});
}

class RingParser {
 public:
  RingParser(std::string_view bytes, const ring::Header& header, const RingWish& wish)
      : bytes_(bytes), header_(header), wish_(wish) {}

  pb::Recording Parse() && {
    recording_.set_summary(wish_.summary);
    AddCollectives();
    if (wish_.summary) return std::move(recording_);
    for (const auto& [number, note] :
         Last<decltype(Ring::notes)>(offsetof(Ring, notes), header_.notes, UINT64_MAX)) {
      pb::Mark& mark = *recording_.add_marks();
      mark.set_time_ns(Time(note.time));
      mark.set_text(RingText(note.text));
    }
    if (header_.pools > 0) AddKvTrace(*recording_.mutable_kv());
    return std::move(recording_);
  }

 private:
  // Wraps around, as any time may be in a ring.
  Nanos Time(std::int64_t time) const {
    return static_cast<Nanos>((static_cast<Word>(time) + wish_.clock_offset) & INT64_MAX);
  }

  template <typename T>
  bool IsWhole(const ring::Sealed<T>& sealed, Word number) {
    const bool whole = sealed.seal == ring::HashOf(number, sealed.value);
    if (!whole) recording_.set_damaged(recording_.damaged() + 1);
    return whole;
  }

  // The last `most` values of a log that has had `count`, by their numbers.
  template <typename Log, typename Value = decltype(Log::value_type::value)>
  std::map<Word, Value> Last(size_t offset, Word count, Word most) {
    constexpr Word kSize = std::tuple_size_v<Log>;
    recording_.set_overwritten(recording_.overwritten() + count - std::min(count, kSize));
    std::map<Word, Value> values;
    for (Word number = count - std::min({count, most, kSize}); number < count; ++number) {
      using Sealed = ring::Sealed<Value>;
      const auto sealed = RingValueAt<Sealed>(bytes_, offset + (number % kSize * sizeof(Sealed)));
      if (IsWhole(sealed, number)) values[number] = sealed.value;
    }
    return values;
  }

  // The slots of a table that have been taken, if that was done `count` times.
  template <typename Table, typename Slot = typename Table::value_type>
  std::vector<Slot> Taken(size_t offset, Word count) const {
    std::vector<Slot> slots(std::min<Word>(count, std::tuple_size_v<Table>));
    for (size_t slot = 0; slot < slots.size(); ++slot)
      slots[slot] = RingValueAt<Slot>(bytes_, offset + (slot * sizeof(Slot)));
    return slots;
  }

  pb::Collective CollectiveOf(const ring::Call& call, const ring::Member& member) const {
    pb::Collective collective;
    collective.set_function(RingText(call.shape.function));
    collective.set_position(call.position);
    collective.set_sequence(call.sequence);
    collective.set_count(call.shape.count);
    collective.set_type(RingText(call.shape.type));
    collective.set_root(static_cast<int>(call.shape.root));
    collective.set_finished(call.position != 0 && call.position <= member.finished);
    collective.set_time_ns(Time(call.time));
    collective.set_captured(call.captured != 0);
    return collective;
  }

  void AddMembership(const ring::Member& member, std::map<Word, ring::Call> steps) {
    const ring::Identity& identity = member.identity.value;
    if (const auto& last = member.last[member.position % 2]; member.position != 0 &&
                                                             IsWhole(last, member.position) &&
                                                             last.value.member == identity.handle) {
      steps[member.position] = last.value;
    } else if (member.position != 0) {
      return;  // It would seem to be further behind than it is.
    }
    pb::Membership& membership = *recording_.add_memberships();
    membership.set_handle(identity.handle);
    membership.set_communicator(identity.id);
    membership.set_rank(identity.rank);
    membership.set_ranks(identity.ranks);
    membership.set_source(identity.nccl ? "nccl" : "recorder");
    membership.set_generation(identity.generation);
    membership.set_unordered(member.unordered != 0);
    membership.set_closed(member.handle != identity.handle);
    for (const auto& [position, call] : steps) {
      pb::Membership::Step& step = *membership.add_steps();
      *step.mutable_collective() = CollectiveOf(call, member);
      step.set_digest(call.digest);
    }
  }

  void AddCollectives() {
    const Word fresh = header_.calls - std::min(header_.calls, wish_.calls_told);
    const Word as_steps = std::min(fresh, wish_.most_steps);
    const Word shown = wish_.summary ? 0 : kMostShownCalls;
    const auto calls = Last<decltype(Ring::calls)>(offsetof(Ring, calls), header_.calls,
                                                   wish_.summary ? fresh : std::max(fresh, shown));
    std::map<Word, std::map<Word, ring::Call>> steps;  // By member and position.
    for (const auto& [number, call] : calls) {
      if (call.position == 0 || number < wish_.calls_told) continue;
      auto& own = steps[call.member];
      if (header_.calls - number <= as_steps) own[call.position] = call;
    }
    std::map<Word, ring::Member> members;
    for (const ring::Member& member :
         Taken<decltype(Ring::members)>(offsetof(Ring, members), header_.members)) {
      if (IsWhole(member.identity, 0)) members[member.identity.value.handle] = member;
    }
    const bool overrun = fresh > std::tuple_size_v<decltype(Ring::calls)>;
    for (const auto& [handle, member] : members) {
      const bool moved =
          overrun || steps.contains(handle) || handle - header_.first_handle >= wish_.members_told;
      if (moved || (!wish_.summary && member.handle == handle))
        AddMembership(member, std::move(steps[handle]));
    }
    for (const auto& [number, call] : calls) {
      const auto member = members.find(call.member);
      if (header_.calls - number > shown || member == members.end()) continue;
      const ring::Identity& identity = member->second.identity.value;
      pb::Collective& collective = *recording_.add_collectives();
      collective = CollectiveOf(call, member->second);
      collective.set_communicator(identity.id);
      collective.set_rank(identity.rank);
      collective.set_ranks(identity.ranks);
      collective.set_source(identity.nccl ? "nccl" : "recorder");
    }
  }

  pb::KvEvent EventOf(const ring::PoolChange& change) const {
    pb::KvEvent event;
    event.set_kind(change.kind == ring::PoolChange::kFreed ? pb::KvEvent::pool_free
                                                           : pb::KvEvent::pool_allocation);
    event.set_time_ns(Time(change.time));
    event.set_pool(change.pool);
    event.set_bytes(change.bytes);
    event.set_tokens(change.tokens);
    event.set_blocks(change.blocks);
    event.set_failed(change.kind == ring::PoolChange::kFailed);
    event.set_label(RingText(change.label));
    return event;
  }

  // Totals come from the table, which is right at whatever instruction the process died.
  void AddPools(pb::KvTrace& trace) {
    std::vector<pb::KvEvent> pools;
    for (const ring::Pool& pool :
         Taken<decltype(Ring::pools)>(offsetof(Ring, pools), header_.pools)) {
      if (pool.handle == 0 || !IsWhole(pool.begun, pool.handle)) continue;
      pb::KvEvent& event = pools.emplace_back(EventOf(pool.begun.value));
      event.set_in_flight(pool.allocated == 0);
      if (event.in_flight()) {
        trace.set_in_flight_bytes(trace.in_flight_bytes() + event.bytes());
      } else {
        event.set_time_ns(Time(pool.allocated));
        trace.set_live_bytes(trace.live_bytes() + event.bytes());
      }
      trace.set_block_bytes(trace.block_bytes() + RingTotal(pool.block_bytes));
    }
    std::ranges::sort(pools, {}, [](const pb::KvEvent& pool) {
      return std::tuple(pool.in_flight(), pool.time_ns(), pool.pool());
    });
    trace.mutable_pools()->Add(pools.end() - std::min(pools.size(), kMostKvEvents), pools.end());
    trace.set_peak_bytes(std::max(RingTotal(header_.peak_bytes), trace.live_bytes()));
    trace.set_peak_block_bytes(std::max(RingTotal(header_.peak_block_bytes), trace.block_bytes()));
  }

  void AddKvTrace(pb::KvTrace& trace) {
    AddPools(trace);
    std::multimap<Word, pb::KvEvent> events;  // By the changes of pools before them, twice.
    for (const auto& [number, change] : Last<decltype(Ring::pool_changes)>(
             offsetof(Ring, pool_changes), header_.pool_changes, kMostKvEvents)) {
      events.emplace((2 * number) + 1, EventOf(change));
      pb::KvSample& sample = *trace.add_history();
      sample.set_time_ns(Time(change.time));
      sample.set_live_bytes(RingTotal(change.live_bytes));
      sample.set_block_bytes(RingTotal(change.block_bytes));
    }
    for (const auto& [number, change] : Last<decltype(Ring::block_changes)>(
             offsetof(Ring, block_changes), header_.block_changes, kMostKvEvents)) {
      pb::KvEvent& event = events.emplace(2 * change.pool_changes, pb::KvEvent())->second;
      event.set_kind(change.freed ? pb::KvEvent::block_free : pb::KvEvent::block_allocation);
      event.set_time_ns(Time(change.time));
      event.set_pool(change.pool);
      event.set_bytes(change.bytes);
      event.set_blocks(change.blocks);
    }
    for (const auto& [order, event] : events) *trace.add_events() = event;
    for (const pb::KvEvent& pool : trace.pools()) {
      if (pool.in_flight()) *trace.add_events() = pool;
    }
    std::ranges::stable_sort(*trace.mutable_events(), {}, &pb::KvEvent::time_ns);
  }

  std::string_view bytes_;
  ring::Header header_;
  RingWish wish_;
  pb::Recording recording_;
};

}  // namespace

std::optional<ring::Header> ParseRingHeader(std::string_view bytes) {
  if (bytes.size() != sizeof(Ring)) return std::nullopt;
  const auto header = RingValueAt<ring::Header>(bytes, 0);
  return header.magic == ring::kMagic ? std::optional(header) : std::nullopt;
}

std::optional<pb::Recording> ParseRing(std::string_view bytes, const RingWish& wish) {
  const std::optional<ring::Header> header = ParseRingHeader(bytes);
  if (!header) return std::nullopt;
  return RingParser(bytes, *header, wish).Parse();
}

}  // namespace rankwatch
