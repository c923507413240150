#pragma once

#include <optional>
#include <vector>

#include "proto/control.pb.h"
#include "runner/os/channel.h"
#include "runner/os/process/subprocess.h"

namespace rankwatch {

// A witness as its agent sees it: a child process, and a channel to it. Destroying this closes
// the channel, which makes the witness end its worker. It is not waited for.
class WitnessProcess {
 public:
  // Starts it, to wait for Start. `transparent` must be as in the spec. Throws when it cannot.
  explicit WitnessProcess(bool transparent);

  int Descriptor() const { return channel_.Descriptor(); }

  void Start(const pb::WorkerSpec& spec);
  void Send(const pb::Order& order);

  // What has arrived; never blocks. The last notice of all holds a WorkerEnded, made up if the
  // witness died without one.
  std::vector<pb::Notice> Read();
  bool Ended() const { return ended_; }

 private:
  Channel channel_{Fd()};
  std::optional<Subprocess> child_;
  bool transparent_;
  bool ended_ = false;
};

}  // namespace rankwatch
