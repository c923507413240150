#include "runner/witness/output/kv_log.h"

#include <algorithm>

namespace rankwatch {

void KvLog::Hear(std::string_view lines, const TrackedProcess& speaker) {
  for (pb::KvLine& line : scanner_.Scan(lines)) {
    *line.mutable_whereabouts() = speaker.Whereabouts();
    if (!std::ranges::equal(tests_, line.whereabouts().tests())) {
      Flush();
      tests_ = line.whereabouts().tests();
      count_ = 0;
    }
    if (held_.size() == kMostHeld) held_.pop_front();
    held_.emplace_back().set_time_ns(agent_link_.Now());
    *held_.back().mutable_kv_line() = std::move(line);
    if (++count_ <= kMostAtOnce) Flush();
  }
}

void KvLog::Flush() {
  for (pb::Event& event : held_) agent_link_.Record(std::move(event));
  held_.clear();
}

}  // namespace rankwatch
