#pragma once
#include <string>
#include <vector>

#include "proto/report.pb.h"
#include "runner/verdict/record/gang_record.h"

namespace rankwatch {

// What became of the processes below a test, as facts that may or may not bear on its end.
struct ChildFacts {
  std::vector<std::string> lines;
  std::vector<pb::StackGroup> stacks;  // Of those that the test killed.
};

// Up to `time`, but for kills: a test's clean-up comes after its failure.
ChildFacts ChildFactsOf(const GangRecord& gang, const std::string& test, std::int64_t time);

}  // namespace rankwatch
