#pragma once

#include <optional>
#include <set>
#include <vector>

#include "runner/witness/model/process_tree.h"
#include "runner/witness/snapshot/process_snapshotter.h"

namespace rankwatch {

// Keeps track of the processes that are not traced by looking at /proc from time to time. It misses
// those that come and go between two looks.
class Scanner {
 public:
  struct End {
    ProcessRef process;
    std::optional<WaitStatus> status;  // Empty when the process's own parent took it first.
  };

  Scanner(ProcessTree& tree, const ProcessSnapshotter& snapshotter)
      : tree_(tree), snapshotter_(snapshotter) {}

  // Whether any process of the tree is not traced.
  bool Needed() const;

  // Adds new descendants to the tree, and notes who each one is while that can be read.
  void Scan();

  // The process, added to the tree with its ancestors if it is a descendant; null for a stranger.
  ProcessRef Adopt(pid_t pid);

  // Those of the tree that have ended, except the worker's first, which is waited for.
  std::vector<End> Ended() const;

  // Readable when one has ended.
  std::vector<int> Descriptors() const;

 private:
  void Remember(TrackedProcess& process) const;

  ProcessTree& tree_;
  const ProcessSnapshotter& snapshotter_;

  std::set<pid_t> strangers_;
};

}  // namespace rankwatch
