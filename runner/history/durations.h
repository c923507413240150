#pragma once
#include <map>
#include <string>
#include <vector>

#include "proto/plan.pb.h"
#include "proto/report.pb.h"

namespace rankwatch {

// How long entries and their tests have taken, from any number of runs or shards.
class Durations {
 public:
  void Add(const pb::Report& report);

  // Gives the plan's entries their expected durations and timings: the median of the runs in which
  // a test passed, or else of those in which it ran. Returns how many entries are known.
  int ApplyTo(pb::Plan& plan) const;

 private:
  struct TestTimes {
    std::vector<double> passed_s;
    std::vector<double> other_s;
    std::vector<std::string> fixtures;
  };
  struct EntryTimes {
    std::map<std::string, TestTimes> tests;
    std::map<std::string, std::vector<double>> fixtures_s;
    int launches = 0;
    double launches_s = 0;
    double tests_s = 0;
  };

  static void Apply(const EntryTimes& times, pb::Entry& entry);

  std::map<std::string, EntryTimes> entries_;
};

}  // namespace rankwatch
