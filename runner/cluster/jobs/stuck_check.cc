#include "runner/cluster/jobs/stuck_check.h"

#include "runner/verdict/hangs/stuck_rank.h"

namespace rankwatch {
namespace {

constexpr Nanos kCheckEvery = kSecond;

}  // namespace

void StuckCheck::NoteLeft(int worker, bool failed, Nanos now) {
  if (left_.empty()) next_ = now + kCheckEvery;
  left_.insert(worker);
  some_failed_ = some_failed_ || failed;
}

void StuckCheck::NoteNextTest() {
  left_.clear();
  some_failed_ = false;
  all_stuck_ = false;
}

std::vector<int> StuckCheck::Due(const LivingWorkers& living, Nanos now) {
  if (left_.empty() || !awaited_.empty() || now < next_) return {};
  next_ = now + kCheckEvery;
  all_stuck_ = true;
  std::vector<int> due;
  for (const auto& [number, worker] : living) {
    // Without tracing a look stops the process with a signal, which a healthy test must be spared.
    if (!some_failed_ && !worker.traced) return {};
    if (worker.is_rank && !left_.contains(number) && !worker.running.empty()) due.push_back(number);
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
