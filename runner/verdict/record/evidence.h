#pragma once

#include <cstdint>
#include <map>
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

  // Those from workers that were running the test; for "", from those that ran none.
  std::vector<const pb::Event*> During(const std::string& test) const;

  auto begin() const { return std::views::values(events_).begin(); }
  auto end() const { return std::views::values(events_).end(); }

 private:
  using Place = std::pair<std::int64_t, int>;  // The worker's latest time so far, and the worker.

  std::multimap<Place, pb::Event> events_;
  std::unordered_map<std::string, std::multimap<Place, const pb::Event*>> during_;
  std::map<int, std::int64_t> latest_;  // By worker.
};

}  // namespace rankwatch
