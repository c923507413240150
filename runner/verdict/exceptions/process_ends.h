#pragma once
#include <map>
#include <utility>
#include <vector>

#include "runner/verdict/record/gang_record.h"

namespace rankwatch {

// How the processes in some events ended, and what came after.
class ProcessEnds {
 public:
  explicit ProcessEnds(const Evidence::Events& events);

  // An Ending event, or null.
  const pb::Event* Of(int worker, int pid) const;
  // Those of the process and of its ancestors below the test, nearest first.
  std::vector<const pb::Event*> OfLineage(int worker, const pb::Process& process) const;
  const std::vector<const pb::Event*>& All() const { return all_; }

  // All that is known by `time`.
  pb::Sequel SequelOf(int worker, int pid, std::int64_t time) const;

 private:
  using Key = std::pair<int, int>;
  std::vector<const pb::Event*> all_;
  std::map<Key, const pb::Event*> ends_;
  std::multimap<Key, const pb::Event*> sequels_;
};

inline bool IsDescendant(const pb::Process& process) {
  return process.whereabouts().role() == pb::Whereabouts::DESCENDANT;
}

// The sender of the signal that ended the process, or that it had handled.
inline const pb::Sender& EnderOf(const pb::Ending& ending) {
  return (ending.has_signal() ? ending.signal() : ending.handled_signal()).sender();
}

// With a status other than 0 or by a signal, and not because an ancestor told it to.
inline bool FailedByItself(const pb::Ending& ending) {
  const bool succeeded = ending.has_exit_code() && ending.exit_code() == 0;
  return !succeeded && ending.status_case() != pb::Ending::STATUS_NOT_SET &&
         EnderOf(ending).relation() != pb::Sender::ANCESTOR;
}

}  // namespace rankwatch
