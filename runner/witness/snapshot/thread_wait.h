#pragma once

#include <sys/types.h>

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include "proto/process.pb.h"
#include "runner/os/descriptors.h"
#include "runner/witness/model/process_tree.h"

namespace rankwatch {

// Tells from /proc what threads are blocked on, and which processes of the tree could release them.
// It reads the tree's pipes once, so make one for each look.
class WaitReader {
 public:
  explicit WaitReader(const ProcessTree& tree) : tree_(tree) {}

  // UNKNOWN for a call that is not understood, or a thread that is gone.
  pb::Wait Read(pid_t pid, pid_t tid);

 private:
  struct PipeEnds {
    std::set<pid_t> readers;
    std::set<pid_t> writers;
  };

  pb::Wait OnDescriptor(pid_t pid, int fd, bool writing);
  pb::Wait OnSeveral(pid_t pid, const std::vector<int>& fds);
  void AddPeers(pb::Wait& wait, pid_t pid, const Descriptor& pipe, bool writing);

  const ProcessTree& tree_;
  std::optional<std::map<std::uint64_t, PipeEnds>> pipes_;
};

}  // namespace rankwatch
