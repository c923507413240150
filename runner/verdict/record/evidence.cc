#include "runner/verdict/record/evidence.h"

#include <algorithm>

namespace rankwatch {

const pb::Event& Evidence::Add(pb::Event event, const std::multiset<std::string>& running) {
  std::int64_t& latest = latest_[event.worker()];
  latest = std::max(latest, event.time_ns());
  const Place place(latest, event.worker());
  const pb::Event& kept = events_.emplace(place, std::move(event))->second;
  const Index::value_type entry({place, events_.size()}, &kept);
  for (const std::string& test : running) during_[test].insert(entry);
  if (running.empty()) during_[""].insert(entry);
  of_kind_[kept.kind_case()].insert(entry);
  if (kept.ending().process().whereabouts().role() != pb::Whereabouts::DESCENDANT ||
      kept.ending().signal().name() == "SIGALRM")
    session_ends_.insert(entry);
  return kept;
}

Evidence::Events Evidence::OfKinds(std::initializer_list<pb::Event::KindCase> kinds) const {
  return EventsOf(IndexOfKinds(kinds));
}

Evidence::Events Evidence::WithSessionEnds(std::initializer_list<pb::Event::KindCase> kinds) const {
  Index merged = IndexOfKinds(kinds);
  merged.insert(session_ends_.begin(), session_ends_.end());
  return EventsOf(merged);
}

Evidence::Events Evidence::DuringAny(const std::set<std::string>& tests) const {
  Index merged;
  for (const std::string& test : tests) {
    if (const auto found = during_.find(test); found != during_.end())
      merged.insert(found->second.begin(), found->second.end());
  }
  return EventsOf(merged);
}

Evidence::Events Evidence::EventsOf(const Index& index) {
  Events events;
  for (const auto& [place, event] : index) events.emplace_back(*event);
  return events;
}

Evidence::Index Evidence::IndexOfKinds(std::initializer_list<pb::Event::KindCase> kinds) const {
  Index merged;
  for (const pb::Event::KindCase kind : kinds) {
    if (const auto found = of_kind_.find(kind); found != of_kind_.end())
      merged.insert(found->second.begin(), found->second.end());
  }
  return merged;
}

}  // namespace rankwatch
