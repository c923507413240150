#pragma once

#include <sys/types.h>

#include "proto/control.pb.h"
#include "runner/os/fd.h"

namespace rankwatch {

// Tells the witnesses of ranks that see the same reserved GPUs which of them ends last. Only that
// one can take memory of unknown processes for a leftover; and the GPUs are not given out again
// before it is done.
//
// Each holds a shared lock on a byte of /dev/null that stands for the run and the GPUs. So nothing
// is left behind, and a witness that is killed drops out by itself.
class GpuTenancy {
 public:
  explicit GpuTenancy(const pb::WorkerSpec& spec);

  // Whether another rank is there. To be called now and then.
  bool LookForPeers();

  // True if no other rank can still be using the GPUs. Peers that were never seen may be, as from
  // containers of their own.
  bool Leave();

 private:
  bool has_peers_;
  bool saw_peer_ = false;
  off_t byte_;
  Fd file_;
};

}  // namespace rankwatch
