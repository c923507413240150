#pragma once

#include <unordered_map>
#include <vector>

#include "runner/verdict/hangs/hang_snapshot.h"

namespace rankwatch {

// What one thread waits for, and who could end that wait.
struct WaitEdge {
  enum class Resource {
    kNothing,         // It is busy with its own work, or asleep in it.
    kUnknown,         // It waits, but for nobody that can be named.
    kRanks,           // Those that it launched.
    kStoppedProcess,  // A descendant.
    kCommunication,
    kChild,
    kThread,
    kMutex,  // Or the GIL.
    kSharedLock,
    kSocket,
    kFile,
    kFileLock,
    kRoomInPipe,
    kInput,  // From a pipe, or from one of several descriptors.
  };

  ThreadView from;
  Resource resource = Resource::kUnknown;
  std::vector<ThreadView> holders;
  bool certain =
      false;  // The kernel names the holders. Otherwise they count only if they are busy.
  // A holder is to blame even if it waits too, as it is where that is certain.
  bool passes_blame = false;
  // The kernel has it asleep until a child ends or input comes, as a wrapper or a launcher is.
  bool idle = false;
};

// Who waits for whom. It points into a snapshot, which must outlive it.
class WaitGraph {
 public:
  // Each holder must have an edge too.
  explicit WaitGraph(std::vector<WaitEdge> edges);

  const std::vector<WaitEdge>& Edges() const { return edges_; }
  const WaitEdge& EdgeOf(const ThreadView& thread) const {
    return edges_[positions_.at(thread.thread)];
  }

  // The waits that lead from `start` to the thread that it waits for in the end, whose own edge is
  // the last. That is `start` itself when no other can be shown.
  std::vector<const WaitEdge*> ChainFrom(const ThreadView& start) const;
  ThreadView Blame(const ThreadView& start) const { return ChainFrom(start).back()->from; }

 private:
  std::vector<WaitEdge> edges_;
  std::unordered_map<const pb::Thread*, size_t> positions_;
};

// Of threads that should all have moved on, the odd one: outside communication while others are in
// it, and at the place that fewest share. One whose stacks are lost comes last. `threads` must not
// be empty.
ThreadView OddOneOut(const std::vector<ThreadView>& threads);

}  // namespace rankwatch
