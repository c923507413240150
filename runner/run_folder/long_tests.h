#pragma once
#include <map>
#include <set>
#include <string>
#include <vector>

#include "runner/verdict/results/verdict.h"

namespace rankwatch {

// Says now and then that a long test is still running, and whether it is at work: after 30 s, then
// each minute, and from ten minutes on each five.
class LongTests {
 public:
  struct Note {
    std::string test;   // With its age.
    std::string state;  // "working", "stalled for 40 s".
  };

  // `now` is on the run's clock.
  std::vector<Note> Due(const Verdict& verdict, const std::set<int>& running_gangs,
                        std::int64_t now);

 private:
  std::map<std::pair<int, std::string>, double> next_s_;  // By gang and test.
};

}  // namespace rankwatch
