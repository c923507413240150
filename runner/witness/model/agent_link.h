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

 private:
  Channel& channel_;
  Nanos clock_offset_;
};

}  // namespace rankwatch
