#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "runner/plan/lists/test_db.h"

namespace rankwatch {

// The blocks of test-db files that `--match KEY=VALUE` chooses. A key that is not given rules out
// no block, and of a key that is given twice either value will do. All methods throw InputError.
class TestDbChoice {
 public:
  explicit TestDbChoice(const std::vector<std::string>& matches);

  [[nodiscard]] bool Takes(const TestDbBlock& block) const;

  // Refuses a key that is not known, and a choice that takes none of all the run's `blocks`.
  void Check(std::span<const TestDbBlock> blocks) const;

 private:
  // The block's clauses that do not hold, as phrases.
  [[nodiscard]] std::vector<std::string> Unmet(const TestDbBlock& block) const;

  std::map<std::string, std::vector<std::string>> values_;
};

}  // namespace rankwatch
