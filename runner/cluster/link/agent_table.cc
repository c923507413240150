#include "runner/cluster/link/agent_table.h"

#include <algorithm>

#include "runner/verdict/results/interruption.h"

namespace rankwatch {
namespace {

constexpr int kPongsToSetClock = 8;
constexpr Nanos kPingEvery = 100 * kMillisecond;
constexpr Nanos kPatience = 7 * kSecond;
// A busy coordinator must have asked for this much of that time, not for all of it.
constexpr Nanos kLeastAsking = 2 * kSecond;
constexpr Nanos kPatienceForHello = 30 * kSecond;  // MPI connects with the first message.

}  // namespace

AgentTable::AgentTable(int size, SendOrder send, Nanos not_before)
    : send_(std::move(send)),
      own_offset_(std::max(WallNow(), not_before) - MonotonicNow()),
      clocks_(MonotonicClockName(), own_offset_),
      agents_(size, Member{.last_heard = Now(), .last_alive = Now()}),
      last_tick_(Now()) {}

void AgentTable::Hear(int agent, const pb::Notice& notice) {
  Member& member = agents_[agent];
  member.last_heard = Now();
  member.excused = 0;
  if (notice.has_hello()) member.hello = notice.hello();
  if (notice.has_pong()) HearPong(agent, notice.pong());
  const Nanos sent = notice.has_pong()
                         ? notice.pong().monotonic_ns() + clocks_.Offset(member.hello.clock())
                         : notice.event().time_ns();
  member.last_alive = std::max(member.last_alive, std::min(sent, Now()));
  if ((notice.has_hello() || notice.has_pong()) && member.pongs < kPongsToSetClock) Ping(agent);
}

std::vector<pb::AgentLost> AgentTable::Tick() {
  ForgiveOwnAbsence();
  std::vector<pb::AgentLost> losses;
  for (int agent = 1; agent < Size(); ++agent) {
    Member& member = agents_[agent];
    if (member.lost) continue;
    const Nanos usual = member.hello.host().empty() ? kPatienceForHello : kPatience;
    const Nanos patience = patient_ ? usual : FromSeconds(kSilenceOfTheLostS);
    const Nanos silence = Now() - member.last_heard;
    if (silence > patience && silence - member.excused > std::min(patience, kLeastAsking)) {
      member.lost = true;
      losses.push_back(SilenceOf(agent));
    } else if (member.pongs >= kPongsToSetClock && Now() - member.last_pinged > kPingEvery) {
      Ping(agent);
    }
  }
  return losses;
}

std::vector<pb::AgentLost> AgentTable::LosePatience() {
  patient_ = false;
  std::vector<pb::AgentLost> silences;
  for (int agent = 1; agent < Size(); ++agent) {
    if (!IsLost(agent) && Now() - agents_[agent].last_alive > kPingEvery)
      silences.emplace_back(SilenceOf(agent)).set_suspected(true);
  }
  return silences;
}

bool AgentTable::Ready() const {
  return std::ranges::all_of(agents_, [](const Member& member) {
    return member.lost || member.pongs >= kPongsToSetClock;
  });
}

bool AgentTable::CallRoll() {
  if (!roll_called_) {
    roll_called_ = Now();
    for (int agent = 1; agent < Size(); ++agent) {
      if (!IsLost(agent)) Ping(agent);
    }
  }
  return std::all_of(agents_.begin() + 1, agents_.end(), [&](const Member& member) {
    return member.lost || member.last_answered >= roll_called_;
  });
}

bool AgentTable::AnyLost() const { return std::ranges::any_of(agents_, &Member::lost); }

void AgentTable::Ping(int agent) {
  pb::Order order;
  order.set_ping_ns(agents_[agent].last_pinged = Now());
  send_(agent, order);
}

void AgentTable::HearPong(int agent, const pb::Pong& pong) {
  Member& member = agents_[agent];
  member.last_answered = pong.ping_ns();
  const std::string& clock = member.hello.clock();
  const bool changed = clocks_.Measure(clock, pong.ping_ns(), pong.monotonic_ns(), Now());
  pb::Order order;
  order.set_clock_offset_ns(clocks_.Offset(clock));
  if (member.pongs < kPongsToSetClock && ++member.pongs == 1) send_(agent, order);
  for (int other = 0; changed && other < Size(); ++other) {
    if (!IsLost(other) && Hello(other).clock() == clock) send_(other, order);
  }
}

// Silence counts only while the coordinator itself was there to ask.
void AgentTable::ForgiveOwnAbsence() {
  const Nanos now = Now();
  const Nanos absence = now - std::exchange(last_tick_, now);
  if (absence <= kPingEvery) return;
  for (Member& member : agents_) member.excused += std::min(absence, now - member.last_heard);
}

pb::AgentLost AgentTable::SilenceOf(int agent) const {
  pb::AgentLost silence;
  silence.set_agent(agent);
  silence.set_host(Hello(agent).host());
  silence.set_silent_s(ToSeconds(Now() - agents_[agent].last_alive));
  return silence;
}

}  // namespace rankwatch
