#pragma once
#include <map>
#include <string>
#include <vector>

#include "runner/verdict/exceptions/process_ends.h"

namespace rankwatch {

// The tests that a fixture's broken engine makes fail or hang.
class Victims {
 public:
  // Both must outlive this.
  Victims(const GangRecord& gang, const Evidence::Events& events, const ProcessEnds& ends);

  // Their failures and passed time limits after `time`, oldest first and one for each test.
  // `process` has died, and `was_red` says whether its own test showed that. Otherwise, or if the
  // fixture's first process lives on, a failure must complain of a process.
  std::vector<const pb::Event*> Of(int worker, const pb::Process& process, std::int64_t time,
                                   bool was_red) const;

 private:
  const GangRecord& gang_;
  const ProcessEnds& ends_;
  std::map<std::string, std::vector<const pb::Event*>> troubles_;  // By fixture.
};

// Of a failure or a passed time limit.
pb::Whereabouts WhereaboutsOfTrouble(const pb::Event& trouble);

}  // namespace rankwatch
