#pragma once

#include <iterator>
#include <set>
#include <string>

#include "proto/journal.pb.h"
#include "proto/packed_messages.h"

namespace rankwatch {

// The tests of one job as far as they are known, from which a framework selects those of a launch.
struct JobTests {
  bool collected = false;  // `known` has been filled in.
  bool resumed = false;    // An earlier attempt of the run did some of `done`.
  int launches = 0;        // Those that are over.
  PackedMessages<pb::TestName> known;
  std::set<std::string> done;
  std::set<std::string> fatal_collectors;  // Files that killed the worker that collected them.

  bool IsPending(const pb::TestName& test) const {
    return !done.contains(test.id()) && !fatal_collectors.contains(test.id());
  }
};

}  // namespace rankwatch
