#include "runner/run_folder/round_filter.h"

#include <algorithm>

namespace rankwatch {

void RoundFilter::Take(const pb::Event& event) {
  if (const pb::GangStarted& start = event.gang_started(); start.round() > 1) {
    Held& held = rounds_[{start.entry(), start.round()}];
    held.gangs.push_back(event.gang());
    round_of_gang_[event.gang()] = &held;
  }
  if (const auto held = round_of_gang_.find(event.gang()); held != round_of_gang_.end())
    return held->second->events.push_back(event);

  const pb::RoundFinished& finished = event.round_finished();
  // A round that an interruption cuts short may be the one that was waited for.
  const bool abandoned = event.has_entry_dropped() && event.entry_dropped().entry().empty();
  const bool ends_all = abandoned || event.has_run_interrupted() || event.has_agent_lost() ||
                        event.has_run_finished();
  std::erase_if(rounds_, [&](const auto& round) {
    const auto& [key, held] = round;
    if (!ends_all && (key.second != finished.round() || key.first != finished.entry()))
      return false;
    for (const int gang : held.gangs) round_of_gang_.erase(gang);
    if (ends_all || finished.kept()) std::ranges::for_each(held.events, pass_);
    return true;
  });
  pass_(event);
}

}  // namespace rankwatch
