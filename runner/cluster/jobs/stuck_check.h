#pragma once

#include <set>
#include <vector>

#include "runner/cluster/jobs/living_worker.h"
#include "runner/os/clock.h"

namespace rankwatch {

// Finds out whether the ranks that are still in a test, which others have failed or finished, are
// all stuck in communication. It looks at them once a second.
class StuckCheck {
 public:
  void NoteLeft(int worker, bool failed, Nanos now);
  void NoteEnded(int worker) { awaited_.erase(worker); }
  void NoteNextTest();

  // The workers to order a STUCK_CHECK look of now; mostly none.
  std::vector<int> Due(const LivingWorkers& living, Nanos now);

  // Takes such a look. True once all that were asked are stuck; never while `any_held` for a
  // debugger.
  bool Hear(int worker, const pb::Look& look, bool any_held);

 private:
  std::set<int> left_;
  bool some_failed_ = false;
  std::set<int> awaited_;
  bool all_stuck_ = false;
  Nanos next_ = 0;
};

}  // namespace rankwatch
