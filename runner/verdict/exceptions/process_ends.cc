#include "runner/verdict/exceptions/process_ends.h"

namespace rankwatch {

ProcessEnds::ProcessEnds(const Evidence::Events& events) {
  for (const pb::Event& event : events) {
    if (event.has_sequel()) sequels_.emplace(Key(event.worker(), event.sequel().pid()), &event);
    if (!event.has_ending()) continue;
    all_.push_back(&event);
    ends_[{event.worker(), event.ending().process().pid()}] = &event;
  }
}

const pb::Event* ProcessEnds::Of(int worker, int pid) const {
  const auto found = ends_.find({worker, pid});
  return found == ends_.end() ? nullptr : found->second;
}

std::vector<const pb::Event*> ProcessEnds::OfLineage(int worker, const pb::Process& process) const {
  std::vector<const pb::Event*> ends;
  if (const pb::Event* own = Of(worker, process.pid())) ends.push_back(own);
  for (const int ancestor : process.ancestors()) {
    const pb::Event* end = Of(worker, ancestor);
    if (end && !IsDescendant(end->ending().process())) break;
    if (end) ends.push_back(end);
  }
  return ends;
}

pb::Sequel ProcessEnds::SequelOf(int worker, int pid, std::int64_t time) const {
  pb::Sequel sequel;
  for (auto [one, end] = sequels_.equal_range({worker, pid}); one != end; ++one) {
    if (one->second->time_ns() <= time || !one->second->sequel().replaced())
      sequel.MergeFrom(one->second->sequel());
  }
  return sequel;
}

}  // namespace rankwatch
