#pragma once

#include <algorithm>
#include <cmath>
#include <string>
#include <utility>
#include <vector>

#include "runner/verdict/results/verdict.h"
#include "tests/unit/verdict/events.h"

namespace rankwatch {

// Seconds, and an event as for EventOf; "" stands for lost records.
using Moments = std::vector<std::pair<double, std::string>>;

// In the order of their times, and at equal times in the order given.
inline Verdict VerdictOn(Moments moments) {
  std::ranges::stable_sort(moments, {}, &Moments::value_type::first);
  Verdict verdict;
  for (const auto& [seconds, text] : moments) {
    pb::Event event = EventOf(text);
    event.set_time_ns(std::llround(seconds * 1e9));
    text.empty() ? verdict.NoteGap() : verdict.Add(event);
  }
  return verdict;
}

// What happens around a gang that starts test t at 10 s, with pid 7 on hosts a and b.
inline pb::Report ReportOnTwoRanks(Moments moments) {
  moments.insert(moments.end(),
                 {{1, "run_started {plan {entries {name: 'e' framework: pytest}}}"},
                  {9, "gang: 1 gang_started {entry: 'e' ranks: 2}"},
                  {9.1, "gang: 1 worker: 1 worker_started {host: 'a' pid: 7}"},
                  {9.2, "gang: 1 worker: 2 worker_started {host: 'b' pid: 7 rank: 1}"},
                  {10, "gang: 1 worker: 1 test_started {tests: 't'}"},
                  {10, "gang: 1 worker: 2 test_started {tests: 't'}"}});
  return VerdictOn(std::move(moments)).Report();
}

// The end of a rank's own process in test t.
inline std::string DeathOfRank(int rank, const std::string& signal, const std::string& function) {
  return "gang: 1 worker: " + std::to_string(rank + 1) + " ending {traced: true tid: 7 signal {" +
         signal +
         "} process {pid: 7 whereabouts {tests: 't' role: TEST_PROCESS in_session: true} threads "
         "{tid: 7 native_stack {module: 'x' function: '" +
         function + "'}}}}";
}

inline constexpr const char* kSegfault = "name: 'SIGSEGV' origin: FAULT";
inline constexpr const char* kAbort = "name: 'SIGABRT' origin: RAISED";

}  // namespace rankwatch
