#include "runner/history/durations.h"

#include "proto/results.h"
#include "runner/history/median.h"

namespace rankwatch {

void Durations::Add(const pb::Report& report) {
  for (const pb::Launch& launch : report.launches()) {
    if (launch.attempt() > 0) continue;
    EntryTimes& entry = entries_[launch.entry()];
    ++entry.launches;
    entry.launches_s += launch.duration_s();
  }
  for (const pb::TestResult& test : report.tests()) {
    const bool was_kept_out = test.outcome() == pb::Outcome::waived && !HasFailed(test);
    if (test.outcome() == pb::Outcome::not_run || was_kept_out) continue;
    EntryTimes& entry = entries_[test.entry()];
    TestTimes& times = entry.tests[test.id()];
    double own_s = test.duration_s();
    entry.tests_s += own_s;
    for (const pb::CostlyFixture& fixture : test.costly_fixtures()) {
      if (fixture.setup_s() > 0) entry.fixtures_s[fixture.key()].push_back(fixture.setup_s());
      if (std::ranges::count(times.fixtures, fixture.key()) == 0)
        times.fixtures.push_back(fixture.key());
      own_s -= fixture.setup_s();
    }
    (IsPass(test.outcome()) ? times.passed_s : times.other_s).push_back(std::max(own_s, 0.0));
  }
}

int Durations::ApplyTo(pb::Plan& plan) const {
  int known = 0;
  for (pb::Entry& entry : *plan.mutable_entries()) {
    entry.clear_timings();
    entry.clear_expected_duration_s();
    if (entries_.contains(entry.name())) {
      Apply(entries_.at(entry.name()), entry);
      ++known;
    } else if (plan.entries_size() == 1 && !entries_.empty()) {
      // An entry is named after its command, which may have gained a flag since.
      EntryTimes all;
      for (const auto& [name, times] : entries_) {
        all.tests.insert(times.tests.begin(), times.tests.end());
        all.fixtures_s.insert(times.fixtures_s.begin(), times.fixtures_s.end());
      }
      Apply(all, entry);
      ++known;
    }
  }
  return known;
}

void Durations::Apply(const EntryTimes& times, pb::Entry& entry) {
  // Under pytest-xdist the tests take longer in sum than their launches.
  const double overlap = times.launches_s > 0 ? std::max(1.0, times.tests_s / times.launches_s) : 1;
  const double start_up_s =
      std::max(0.0, times.launches_s - times.tests_s) / std::max(times.launches, 1);
  double total_s = entry.isolate() ? 0 : start_up_s;
  pb::Timings timings;
  std::map<std::string_view, int> indices;
  for (const auto& [key, setups_s] : times.fixtures_s) {
    indices[key] = timings.fixtures_s_size();
    timings.add_fixtures_s(static_cast<float>(Median(setups_s) / overlap));
  }
  for (const auto& [id, test] : times.tests) {
    pb::Timings::Test& timed = *timings.add_tests();
    double own_s = Median(test.passed_s.empty() ? test.other_s : test.passed_s) / overlap;
    for (const std::string& key : test.fixtures) {
      if (!indices.contains(key)) continue;
      // A test that has a worker to itself shares nothing.
      if (entry.isolate()) {
        own_s += timings.fixtures_s(indices.at(key));
      } else {
        timed.add_fixtures(indices.at(key));
      }
    }
    own_s += entry.isolate() ? start_up_s : 0;
    timed.set_id(id);
    timed.set_own_s(static_cast<float>(own_s));
    total_s += own_s;
  }
  if (entry.isolate()) timings.clear_fixtures_s();
  for (const double setup_s : timings.fixtures_s()) total_s += setup_s;
  entry.set_expected_duration_s(total_s);
  *entry.mutable_timings() = std::move(timings);
}

}  // namespace rankwatch
