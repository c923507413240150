#pragma once

#include <sys/types.h>

#include <filesystem>
#include <vector>

#include "runner/os/fd.h"
#include "runner/witness/sources/recorder/ring_mapping.h"

namespace rankwatch {

// The socket at which processes hand over their flight recorders' rings.
class RingReceiver {
 public:
  struct Handover {
    pid_t pid;
    RingMapping mapping;
  };

  // Throws when the socket cannot be made.
  explicit RingReceiver(const std::filesystem::path& socket);

  // One to wait on, or a negative number.
  int Descriptor() const { return out_of_descriptors_ ? -1 : listener_.Get(); }

  // Whether a ring may come of which that descriptor will not tell.
  bool AwaitsAny() const { return !silent_callers_.empty() || out_of_descriptors_; }

  // Those that have come, oldest first. Never blocks.
  std::vector<Handover> Take();

  void Close() { listener_.Close(); }

 private:
  Fd listener_;
  bool out_of_descriptors_ = false;
  std::vector<Fd> silent_callers_;
};

}  // namespace rankwatch
