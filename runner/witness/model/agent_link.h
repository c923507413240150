#pragma once

#include "proto/control.pb.h"
#include "runner/os/channel.h"
#include "runner/os/clock.h"

namespace rankwatch {

// The way from a witness to its agent, and the clock that its events are stamped with.
class AgentLink {
 public:
  AgentLink(Channel& channel, Nanos clock_offset)
      : channel_(channel), clock_offset_(clock_offset) {}

  // On the run's clock.
  Nanos Now() const { return MonotonicNow() + clock_offset_; }
  void SetClockOffset(Nanos offset) { clock_offset_ = offset; }

  void Send(const pb::Notice& notice) { channel_.QueueMessage(notice); }

  // Stamps the event unless it has a time already.
  void Record(pb::Event event) {
    if (event.time_ns() == 0) event.set_time_ns(Now());
    pb::Notice notice;
    *notice.mutable_event() = std::move(event);
    Send(notice);
  }

  // Sends what the agent has room for, and never waits. A witness that has nothing to say shows so
  // once a second that it is not stalled. False when the agent is gone.
  bool Transmit() {
    if (channel_.Descriptor() < 0) return true;
    if (MonotonicNow() >= next_heartbeat_ && channel_.Backlog() == 0) {
      channel_.Queue("");
      next_heartbeat_ = MonotonicNow() + kSecond;
    }
    const size_t backlog = channel_.Backlog();
    const bool connected = channel_.FlushSome();
    if (backlog == 0 || channel_.Backlog() < backlog) last_taken_ = MonotonicNow();
    return connected;
  }

  // Whether the agent is at work on a backlog right now. More output had then better wait a moment
  // in its pipe, since a queue that outgrows the processor's cache is slow.
  bool IsCatchingUp() const {
    return channel_.Backlog() > 0 && MonotonicNow() - last_taken_ < 2 * kMillisecond;
  }
  // Whether so much waits for the agent that the worker's output is to wait too.
  bool IsCongested() const { return channel_.Backlog() > kMostBacklog; }
  // Whether, besides, the agent takes nothing. The worker may then be unable to go on.
  bool IsBlocked() const {
    return IsCongested() && MonotonicNow() - last_taken_ > 100 * kMillisecond;
  }

 private:
  static constexpr size_t kMostBacklog = 16 * 1024UL * 1024;

  Channel& channel_;
  Nanos clock_offset_;
  Nanos next_heartbeat_ = MonotonicNow() + kSecond;
  Nanos last_taken_ = 0;
};

}  // namespace rankwatch
