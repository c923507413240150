#include "runner/journal/name_store.h"

#include <algorithm>

namespace rankwatch {

void NameStore::Compact(pb::Event& event) {
  // A green round of `stress` is dropped from the journal, so no other can rely on it.
  if (const pb::GangStarted& start = event.gang_started();
      event.has_gang_started() && start.round() == 0)
    launches_[event.gang()].job = {start.entry(), start.job()};
  if (event.has_job_finished())
    told_.erase({event.job_finished().entry(), event.job_finished().job()});
  if (!event.has_gang_ended() && !event.has_tests_collected() && !event.has_tests_excused()) return;
  const auto launch = launches_.find(event.gang());
  if (launch == launches_.end()) return;
  auto& [job, ids] = launch->second;
  StringTable& told = told_[job];
  if (event.has_gang_ended()) {
    for (const std::string_view id : ids.All()) told.Add(id);
    launches_.erase(launch);
    return;
  }
  const auto keep_new = [&told, &new_ids = ids](auto& tests, const auto& id_of) {
    const int size = tests.size();
    tests.erase(std::remove_if(tests.begin(), tests.end(),
                               [&](const auto& test) { return told.contains(id_of(test)); }),
                tests.end());
    for (const auto& test : tests) new_ids.Add(id_of(test));
    return size - tests.size();
  };
  if (event.has_tests_excused()) {
    keep_new(*event.mutable_tests_excused()->mutable_tests(),
             [](const pb::TestsExcused::Test& test) { return test.name().id(); });
    return;
  }
  pb::TestsCollected& collected = *event.mutable_tests_collected();
  collected.set_told_before(
      keep_new(*collected.mutable_tests(), [](const pb::TestName& name) { return name.id(); }));
}

}  // namespace rankwatch
