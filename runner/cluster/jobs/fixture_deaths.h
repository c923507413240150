#pragma once
#include <map>
#include <set>
#include <string>
#include <utility>

#include "runner/verdict/results/gang_results.h"

namespace rankwatch {

// Counts how often each shared fixture of a job has died, to give up one that has done so twice
// with one signature.
//
// A death in the fixture's set-up counts each time. One in a test's body counts once for that test,
// since a single test may well kill an engine that serves the others.
class FixtureDeaths {
 public:
  void Note(const GangResults& results);

  // By key, with the signature. Only deaths whose tests are among `red` count.
  std::map<std::string, std::string> GivenUp(const std::set<std::string>& red) const;

 private:
  // By key and signature: the tests that it died in.
  std::map<std::pair<std::string, std::string>, std::multiset<std::string>> deaths_;
};

}  // namespace rankwatch
