#include "runner/cluster/roster.h"

#include <algorithm>

namespace rankwatch {
namespace {

constexpr int kPongsToSetClock = 8;
constexpr Nanos kPingEvery = 200 * kMillisecond;
constexpr Nanos kPatience = 7 * kSecond;
constexpr Nanos kPatienceForHello = 120 * kSecond;  // NVML can take long to start.

}  // namespace

Roster::Roster(int size, SendOrder send, Nanos not_before)
    : send_(std::move(send)),
      own_offset_(std::max(WallNow(), not_before) - MonotonicNow()),
      agents_(size, Member{.last_heard = Now()}),
      patience_(kPatience),
      last_tick_(Now()) {}

void Roster::Hear(int agent, const pb::Notice& notice) {
  Member& member = agents_[agent];
  member.last_heard = Now();
  if (notice.has_hello()) member.hello = notice.hello();
  if (notice.has_pong()) {
    ++member.pongs;
    const Nanos round_trip = Now() - notice.pong().ping_ns();
    if (round_trip < member.best_round_trip) {
      member.best_round_trip = round_trip;
      pb::Order order;
      order.set_clock_offset_ns(agent == 0 ? own_offset_
                                           : notice.pong().ping_ns() + (round_trip / 2) -
                                                 notice.pong().monotonic_ns());
      send_(agent, order);
    }
  }
  if ((notice.has_hello() || notice.has_pong()) && member.pongs < kPongsToSetClock) Ping(agent);
}

std::vector<pb::AgentLost> Roster::Tick() {
  std::vector<pb::AgentLost> losses;
  // Silence counts only while the coordinator itself was there to ask.
  const Nanos absence = Now() - std::exchange(last_tick_, Now());
  for (int agent = 1; agent < Size(); ++agent) {
    Member& member = agents_[agent];
    if (member.lost) continue;
    if (absence > kPingEvery) member.last_heard = std::min(Now(), member.last_heard + absence);
    const Nanos silence = Now() - member.last_heard;
    if (silence > (member.pongs == 0 ? kPatienceForHello : patience_)) {
      member.lost = true;
      pb::AgentLost& loss = losses.emplace_back();
      loss.set_agent(agent);
      loss.set_host(member.hello.host());
      loss.set_silent_s(ToSeconds(silence));
    } else if (member.pongs >= kPongsToSetClock && Now() - member.last_pinged > kPingEvery) {
      Ping(agent);
    }
  }
  return losses;
}

void Roster::LosePatience() { patience_ = 4 * kPingEvery; }

bool Roster::Ready() const {
  return std::ranges::all_of(agents_, [](const Member& member) {
    return member.lost || member.pongs >= kPongsToSetClock;
  });
}

bool Roster::AnyLost() const { return std::ranges::any_of(agents_, &Member::lost); }

void Roster::Ping(int agent) {
  pb::Order order;
  order.set_ping_ns(agents_[agent].last_pinged = Now());
  send_(agent, order);
}

}  // namespace rankwatch
