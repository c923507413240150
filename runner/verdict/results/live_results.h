#pragma once

#include <boost/unordered/unordered_flat_set.hpp>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "runner/verdict/results/verdict.h"

namespace rankwatch {

// Picks out of a run's events what can be told now and will not change, each thing once.
class LiveResults {
 public:
  struct News {
    std::vector<pb::TestResult> tests;
    std::vector<pb::Finding> findings;
    std::vector<pb::TestResult> again;  // Of retries and later rounds: worth a line at most.
    std::string alert;                  // A death below a test that is still running.
    std::string alert_test;
    std::string hold;  // A process that waits for a debugger, in several lines.
  };

  // `verdict` must have taken `event` already.
  News Read(const Verdict& verdict, const pb::Event& event);

  // In tests; under `stress`, in rounds. Known is 0 while it is not.
  size_t Done() const { return rounds_ ? *rounds_ : told_tests_.size(); }
  size_t Known() const;

  // Whether something is red that no retry can turn green.
  bool HasLastingRed() const { return lasting_red_; }

 private:
  void ReadRunEvent(const Verdict& verdict, const pb::Event& event, News& news);
  void NoteDeath(const pb::Event& event, const std::string& test);
  void NoteTrouble(const pb::Event& event, const GangRecord& gang);
  void TellOfStandstill(const Verdict& verdict, int gang, News& news);
  std::vector<Judgement> Judge(const Verdict& verdict, int gang, const std::string& test);
  void Tell(const pb::Entry& entry, const GangRecord& gang, const pb::TestResult& test, News& news);
  // Those of one test, or of all.
  void Tell(int gang, const std::vector<Judgement>& judgements, const std::string* test,
            News& news);

  // A hash of the entry and the id. A collision would cost a line on the screen.
  using TestKey = size_t;
  static TestKey KeyOf(const std::string& entry, const std::string& id);

  boost::unordered_flat_set<TestKey> known_tests_;
  boost::unordered_flat_set<TestKey> told_tests_;
  std::set<std::pair<TestKey, int>> told_again_;  // With the attempt or the round.
  // By gang, test and time, and then numbered, since several may share all three.
  std::set<std::tuple<int, std::string, std::int64_t, int>> told_findings_;
  std::set<RepeatKey> told_keys_;
  std::set<std::pair<int, std::string>> troubled_;  // Tests that something happened in, by gang.
  std::map<int, std::set<std::string>> lasting_troubles_;  // Tests with a GPU's fault, by gang.
  std::map<std::tuple<int, int, int>, std::string> test_of_death_;  // By gang, worker and pid.
  // By gang and test: the tests in which an ancestor of one of its dead processes died.
  std::map<std::pair<int, std::string>, std::set<std::string>> earlier_deaths_;
  // By gang and fixture: the first tests in which one of its processes died, or printed a
  // traceback.
  std::map<std::pair<int, std::string>, std::set<std::string>> fixture_troubles_;
  std::set<std::pair<int, std::string>> broken_fixtures_;  // A test has failed since.
  std::optional<size_t> rounds_;
  size_t planned_rounds_ = 0;
  bool lasting_red_ = false;
  bool waives_signatures_ = false;
};

}  // namespace rankwatch
