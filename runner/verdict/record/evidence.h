#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <ranges>
#include <set>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "proto/journal.pb.h"

namespace rankwatch {

// Events of a gang, in one order however they arrived: by time and then by worker, except that each
// worker's keep their own order. Rules may thus take the first or the last of anything.
class Evidence {
 public:
  // `running` are the tests that its worker was in. The result stays where it is.
  const pb::Event& Add(pb::Event event, const std::multiset<std::string>& running);

  auto begin() const { return std::views::values(events_).begin(); }
  auto end() const { return std::views::values(events_).end(); }

  using Events = std::vector<std::reference_wrapper<const pb::Event>>;
  // These take time by what they return, however much else there is.
  Events OfKinds(std::initializer_list<pb::Event::KindCase> kinds) const;
  // The same, with the ends of the processes that ran tests or had an alarm.
  Events WithSessionEnds(std::initializer_list<pb::Event::KindCase> kinds) const;
  // Those from workers that were running any of `tests`, each once; for "", from those that ran
  // none.
  Events DuringAny(const std::set<std::string>& tests) const;

  // The same, or with no set all events.
  Events In(const std::optional<std::set<std::string>>& tests) const {
    return tests ? DuringAny(*tests) : Events(begin(), end());
  }
  bool Has(pb::Event::KindCase kind) const { return of_kind_.contains(kind); }

 private:
  using Place = std::pair<std::int64_t, int>;  // The worker's latest time so far, and the worker.

  // With the number of the event's arrival, which keeps a worker's own order.
  using Index = std::map<std::pair<Place, size_t>, const pb::Event*>;

  static Events EventsOf(const Index& index);
  Index IndexOfKinds(std::initializer_list<pb::Event::KindCase> kinds) const;

  std::multimap<Place, pb::Event> events_;
  std::unordered_map<std::string, Index> during_;
  std::map<pb::Event::KindCase, Index> of_kind_;
  Index session_ends_;
  std::map<int, std::int64_t> latest_;  // By worker.
};

}  // namespace rankwatch
