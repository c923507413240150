#include "runner/verdict/exceptions/victims.h"

#include <algorithm>
#include <set>

#include "runner/verdict/exceptions/complaint.h"

namespace rankwatch {

Victims::Victims(const GangRecord& gang, const Evidence::Events& events, const ProcessEnds& ends)
    : ends_(ends) {
  for (const pb::Event& event : events) {
    if (event.time_ns() >= gang.cut_at.value_or(INT64_MAX)) continue;
    for (const std::string& fixture : event.test_failed().fixtures())
      troubles_[fixture].push_back(&event);
    for (const std::string& fixture : event.time_limit_passed().fixtures())
      troubles_[fixture].push_back(&event);
  }
}

std::vector<const pb::Event*> Victims::Of(int worker, const pb::Process& process, std::int64_t time,
                                          bool was_red) const {
  const auto found = troubles_.find(process.fixture());
  if (found == troubles_.end()) return {};
  const pb::Event* top = ends_.Of(worker, process.fixture_pid());
  // pytest keeps the error of a fixture's set-up, and gives it to each test that asks for the
  // fixture.
  const bool in_setup = process.whereabouts().phase() == pb::Phase::setup;
  std::vector<const pb::Event*> victims;
  std::set<std::string> seen;
  for (const pb::Event* trouble : found->second) {
    const pb::Whereabouts where = WhereaboutsOfTrouble(*trouble);
    const int pid = std::max(trouble->test_failed().pid(), trouble->time_limit_passed().pid());
    // Each worker of pytest-xdist has an instance of its own.
    const bool shares_it = trouble->worker() != worker || pid == process.pid() ||
                           std::ranges::count(process.ancestors(), pid) > 0;
    if (where.tests().empty() || !shares_it || !seen.insert(where.tests(0)).second ||
        trouble->time_ns() < time)
      continue;
    const bool is_gone = top && top->time_ns() <= trouble->time_ns();
    const bool is_hang =
        trouble->has_time_limit_passed() || trouble->test_failed().passed_limit_s() > 0;
    const bool is_plain = was_red && (is_gone || (in_setup && where.phase() == pb::Phase::setup));
    if (is_plain || (is_hang ? was_red || is_gone : ComplaintOf(trouble->test_failed()).Any()))
      victims.push_back(trouble);
  }
  return victims;
}

pb::Whereabouts WhereaboutsOfTrouble(const pb::Event& trouble) {
  if (!trouble.has_test_failed()) return trouble.time_limit_passed().whereabouts();
  pb::Whereabouts where;
  *where.mutable_tests() = trouble.test_failed().tests();
  where.set_phase(trouble.test_failed().phase());
  return where;
}

}  // namespace rankwatch
