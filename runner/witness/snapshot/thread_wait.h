#pragma once

#include <sys/types.h>

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include "proto/process.pb.h"
#include "runner/os/proc.h"
#include "runner/os/process/descriptors.h"
#include "runner/witness/model/process_tree.h"

namespace rankwatch {

// Tells from /proc what threads are blocked on, and which processes of the tree could release them.
// It reads the tree's descriptors once, so make one for each look.
class WaitReader {
 public:
  explicit WaitReader(const ProcessTree& tree) : tree_(tree) {}

  // UNKNOWN for a call that is not understood, or a thread that is gone.
  pb::Wait Read(pid_t pid, pid_t tid);

  // With the holders of the lock on the file that `pid` has open as `fd`.
  pb::Wait OnFileLock(pid_t pid, int fd);

  // The processes that hold a pipe, a socket or a file, other than `pid`.
  std::vector<pid_t> HoldersOf(std::uint64_t inode, Descriptor::Kind kind, pid_t pid);

 private:
  pb::Wait OnFutex(pid_t pid, pid_t tid, const BlockedCall& call);
  pb::Wait OnDescriptor(pid_t pid, int fd, bool writing);
  pb::Wait OnSeveral(pid_t pid, const std::vector<int>& fds);
  void AddPeers(pb::Wait& wait, pid_t pid, const Descriptor& descriptor, bool writing);
  const std::multimap<std::uint64_t, std::pair<pid_t, Descriptor>>& Descriptors();
  const std::vector<MapsLine>& SharedMappingsOf(pid_t pid);

  const ProcessTree& tree_;
  // Of the whole tree, by inode.
  std::optional<std::multimap<std::uint64_t, std::pair<pid_t, Descriptor>>> descriptors_;
  std::optional<std::map<std::uint64_t, std::uint64_t>> socket_peers_;
  std::map<pid_t, std::vector<MapsLine>> shared_mappings_;
};

}  // namespace rankwatch
