#pragma once

#include <optional>
#include <string>
#include <vector>

#include "proto/control.pb.h"
#include "runner/os/channel.h"
#include "runner/os/process/subprocess.h"
#include "runner/os/running_clock.h"

namespace rankwatch {

// A witness as its agent sees it: a child process, and a channel to it. Destroying this closes
// the channel, which makes the witness end its worker. It is not waited for.
class WitnessProcess {
 public:
  // Starts it, to wait for Start. `transparent` must be as in the spec. Throws when it cannot.
  explicit WitnessProcess(bool transparent);

  // Call Read when this is ready, and at least twice a second.
  pollfd Request() const { return channel_.Request(); }

  void Start(pb::WorkerSpec spec);
  // Never blocks.
  void Send(const pb::Order& order);

  // Kills the witness, and so its worker. `why` completes "rankwatch's witness", in its
  // WorkerEnded.
  void GiveUp(const std::string& why);

  // What has arrived; never blocks. The last notice of all holds a WorkerEnded, made up if the
  // witness died without one, or was silent for too long.
  std::vector<pb::Notice> Read();
  // A sound witness tells of the end, removes its files and exits. Unless it is transparent, this
  // waits for all three.
  bool Ended() const { return ended_; }

 private:
  void CheckSilence();

  Channel channel_{Fd()};
  std::optional<Subprocess> child_;
  bool transparent_;
  bool ended_ = false;
  std::optional<Nanos> exit_by_;  // Set once it has told of the end.
  RunningClock clock_;
  Nanos last_heard_ = 0;
  std::string given_up_;  // Why.
};

}  // namespace rankwatch
