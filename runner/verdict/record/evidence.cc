#include "runner/verdict/record/evidence.h"

#include <algorithm>

namespace rankwatch {

const pb::Event& Evidence::Add(pb::Event event, const std::multiset<std::string>& running) {
  std::int64_t& latest = latest_[event.worker()];
  latest = std::max(latest, event.time_ns());
  const Place place(latest, event.worker());
  const pb::Event& kept = events_.emplace(place, std::move(event))->second;
  for (const std::string& test : running) during_[test].emplace(place, &kept);
  if (running.empty()) during_[""].emplace(place, &kept);
  return kept;
}

std::vector<const pb::Event*> Evidence::During(const std::string& test) const {
  const auto found = during_.find(test);
  if (found == during_.end()) return {};
  const auto events = std::views::values(found->second);
  return {events.begin(), events.end()};
}

}  // namespace rankwatch
