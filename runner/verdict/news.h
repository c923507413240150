#pragma once

#include <set>
#include <string>
#include <vector>

#include "runner/verdict/verdict.h"

namespace rankwatch {

// Picks out of a run's events what can be told now and will not change, each thing once.
class NewsDesk {
 public:
  struct News {
    std::vector<pb::TestResult> tests;
    std::vector<pb::Finding> findings;
    std::string alert;  // A death below a test that is still running.
  };

  // `verdict` must have taken `event` already.
  News Read(const Verdict& verdict, const pb::Event& event);

  size_t Done() const { return told_tests_.size(); }
  size_t Known() const { return std::max(known_tests_.size(), told_tests_.size()); }

 private:
  void Tell(const pb::TestResult& test, News& news);
  void Tell(int gang, const Judgement& judgement, News& news);

  using TestKey = std::pair<std::string, std::string>;  // Entry and id.
  std::set<TestKey> known_tests_;
  std::set<TestKey> told_tests_;
  std::set<std::pair<int, std::int64_t>> told_findings_;
  std::set<std::pair<int, std::string>> troubled_;  // Tests that something happened in, by gang.
};

}  // namespace rankwatch
