#include "runner/cluster/jobs/stuck_check.h"

#include "runner/verdict/hangs/stuck_rank.h"

namespace rankwatch {
namespace {

constexpr Nanos kCheckEvery = kSecond;

}  // namespace

void StuckCheck::NoteLeft(int worker, bool failed) {
  if (left_.empty()) next_ = MonotonicNow() + kCheckEvery;
  left_.insert(worker);
  some_failed_ = some_failed_ || failed;
}

void StuckCheck::NoteNextTest() {
  left_.clear();
  some_failed_ = false;
  all_stuck_ = false;
}

std::vector<int> StuckCheck::Due(const std::map<int, int>& living, const GangRecord& gang) {
  if (left_.empty() || !awaited_.empty() || MonotonicNow() < next_) return {};
  next_ = MonotonicNow() + kCheckEvery;
  all_stuck_ = true;
  std::vector<int> due;
  for (const auto& [worker, agent] : living) {
    const WorkerRecord& rank = gang.Worker(worker);
    // Without tracing a look stops the process with a signal, which a healthy test must be spared.
    if (!some_failed_ && rank.start.tier() != pb::Tier::trace) return {};
    if (worker <= gang.start.ranks() && !left_.contains(worker) && !rank.running.empty())
      due.push_back(worker);
  }
  awaited_.insert(due.begin(), due.end());
  return due;
}

bool StuckCheck::Hear(int worker, const pb::Look& look, bool any_held) {
  if (awaited_.erase(worker) == 0) return false;
  all_stuck_ = all_stuck_ && !any_held && !left_.contains(worker) &&
               IsStuckInCommunication(look, some_failed_);
  return all_stuck_ && awaited_.empty();
}

}  // namespace rankwatch
