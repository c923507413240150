// The processes of one gang that its journal tells of, and the tree that they form around a
// finding.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>

#include "proto/timeline.pb.h"
#include "runner/verdict/record/gang_record.h"

namespace rankwatch {

struct RunClock {
  std::int64_t started_ns = 0;

  // In microseconds, and never negative.
  std::int64_t Since(std::int64_t time_ns) const {
    return std::max<std::int64_t>(0, time_ns - started_ns) / 1000;
  }
};

// A witness records a process when it dies, fails, leaks or is looked at. Of its ancestors only the
// pids may be known, and the others are not known at all.
class ProcessIndex {
 public:
  // `end_us` is the gang's end, which stands for that of a process whose own was not seen.
  ProcessIndex(const GangRecord& gang, const pb::Entry& entry, RunClock clock, std::int64_t end_us);

  // The ranks that tests started themselves.
  void AddSpawnedRanks(pb::Timeline::Gang& drawn) const;

  // When the finding's process started, and when each consequence ended.
  void AddTimes(const pb::Finding& finding, pb::Timeline::Setting& setting) const;

  // Those alive at the finding's time, or part of it. The branch with its cause comes first.
  void AddTree(const pb::Finding& finding, pb::Timeline::Setting& setting) const;

 private:
  using Key = std::pair<std::string, int>;  // Host and pid.

  struct Member {
    pb::Timeline::Relative relative;
    int parent = 0;  // 0 for none.
    bool spawned_rank = false;
    std::int64_t started_ns = 0;  // 0 is not known.
    std::int64_t last_seen_ns = 0;
    std::optional<std::int64_t> ended_ns;
  };

  Member& Enrol(const pb::WorkerStarted& worker, int pid);
  Member& Note(const pb::WorkerStarted& worker, const pb::Process& process, std::int64_t seen_ns);
  void NoteEvent(const pb::WorkerStarted& worker, const pb::Event& event);
  std::int64_t EndOf(const Key& key) const;

  RunClock clock_;
  std::int64_t end_us_;
  std::map<Key, Member> members_;
};

}  // namespace rankwatch
