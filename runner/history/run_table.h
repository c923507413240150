#pragma once
#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "proto/history.pb.h"
#include "proto/report.pb.h"

namespace rankwatch {

// Tests by runs, with only what a history needs of each result, so that millions fit in memory.
class RunTable {
 public:
  using Circumstance = std::pair<std::string, std::string>;  // As in pb::History::Tie.

  struct Cell {
    float duration_s = 0;
    std::uint32_t launch : 24 = 0;  // An index of its run's `circumstances`.
    char result : 8 = '-';          // As in pb::History::Item.
  };
  struct Failure {
    std::int64_t started_ns = INT64_MIN;  // Of its run.
    std::string cause;
    std::string signature;
    std::string summary;
    bool waived = false;
  };
  struct Run {
    pb::History::Run name;
    std::int64_t started_ns = 0;
    std::vector<Cell> cells;  // By test. Those that later runs have brought are lacking.
    std::vector<std::set<Circumstance>> circumstances;  // By launch; the first is for none.
    std::map<std::string, Cell> signatures;
    std::set<std::string> entries;  // Those that have run.

    Cell At(size_t test) const { return test < cells.size() ? cells[test] : Cell(); }
  };
  struct Test {
    std::string entry;
    std::string id;
    Failure last_failure;
    std::set<std::string> waivers;  // The lines that have applied to it.
  };
  struct Signature {
    Failure last_failure;
    std::set<size_t> tests;
    std::set<std::string> entries;  // Where it came with no test.
  };

  void Add(const std::string& name, const pb::Report& report);

  // In the order in which they started.
  const std::vector<Run>& Runs() const { return runs_; }
  const std::vector<Test>& Tests() const { return tests_; }
  const std::map<std::string, Signature>& Signatures() const { return signatures_; }

 private:
  size_t Place(const std::string& entry, const std::string& id);
  void AddFindings(const pb::Report& report, Run& run);
  // The name under which an entry of this report is kept.
  std::string KeyOf(const std::string& entry) const;

  std::vector<Run> runs_;
  std::vector<Test> tests_;
  std::unordered_map<std::string, std::unordered_map<std::string, size_t>>
      places_;  // By entry and id.
  std::map<std::string, Signature> signatures_;
  size_t expected_place_ = 0;
  std::string only_entry_;  // Of the report that is being added, if it is named after its command.
};

}  // namespace rankwatch
