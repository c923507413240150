#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "proto/report.pb.h"

namespace rankwatch {

// A finding, and what it does to the run's own test.
struct Judgement {
  pb::Finding finding;
  std::int64_t time = 0;
  std::string test;  // The outermost; empty when there is none.
  // What the test gets; not_run leaves it alone.
  pb::Outcome::Value outcome = pb::Outcome::not_run;
  std::int64_t felt_until = 0;  // When it had run its course, which may be long after `time`.
  std::optional<size_t> chain;  // Its position in ChainsOf. Times do not tell chains apart.
  std::set<std::string> later_failures;  // Other tests that failed or hung because of it.
  std::map<std::string, std::int64_t> later_hangs;  // Those that hung, and until when.
  std::string fixture;  // The key of the one that it has broken, if any.
};

}  // namespace rankwatch
