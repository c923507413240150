#pragma once

#include <map>
#include <set>
#include <string>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "proto/string_table.h"
#include "runner/verdict/results/gang_results.h"

namespace rankwatch {

// Findings with the same key tell the same, so that one of them may stand for all.
using RepeatKey = std::tuple<std::string, std::string, std::string, pb::Severity::Value>;
RepeatKey RepeatKeyOf(const Judgement& judgement);

// Adds one entry's tests and findings to a report, each once, from the results of all its gangs.
class EntryResults {
 public:
  explicit EntryResults(pb::Report& report)
      : report_(report), first_test_(report.tests_size()), first_finding_(report.findings_size()) {}

  // In the order in which the gangs started.
  void Add(const GangRecord& gang, const GangResults& results);

  // Call after the last Add. Removes the tests that only the status of their command tells of.
  void DropUnheard();
  // Call after the last Add. Tells each finding the tests that follow from it.
  void AddFollowers();

  void AddWhole(pb::TestResult entry) { *report_.add_tests() = std::move(entry); }
  // The same where a gang may have given the entry a result already.
  void MergeWhole(pb::TestResult entry);

  // Adds as `not_run` those of the tests, files and folders that nothing so far lies in or stands
  // for. Returns their number.
  int AddAbsent(const std::string& entry, const std::vector<std::string>& ids,
                const std::string& message);

  int Count(pb::Outcome::Value outcome) const;

  bool HasTests() const { return report_.tests_size() > first_test_; }
  bool HasRed() const;

 private:
  // The test's result in the report, which is empty at first.
  pb::TestResult& Place(const std::string& id);
  void AddRetry(const pb::TestResult& retry, pb::TestResult& result);

  void NoteOrderDependence(const Judgement& again);
  // Gives the first try's finding what a retry's dump tells. False if that is another finding.
  bool JoinDeviceStack(const Judgement& again);
  void NotePassAlone(const std::string& id);

  pb::Report& report_;
  int first_test_;
  int first_finding_;
  StringMap<int> positions_;
  std::unordered_map<std::string, std::vector<int>> findings_of_;  // By outermost test.
  std::set<RepeatKey> told_;
  std::set<std::string> unheard_;
  std::map<int, std::set<std::string>> left_by_job_;  // The tests that a gang gave no result.
};

// An entry that was never started appears as one test.
pb::TestResult WholeEntry(const std::string& entry, pb::Outcome::Value outcome,
                          const std::string& message);
pb::TestResult ExcusedEntry(const std::string& entry, const pb::Excuse& excuse,
                            const WaiverIndex& waivers);

// Whether a test or an error finding is red, from the given positions on.
bool HasRed(const pb::Report& report, int first_test = 0, int first_finding = 0);

}  // namespace rankwatch
