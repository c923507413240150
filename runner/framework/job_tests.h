#pragma once

#include <string_view>

#include "proto/string_table.h"

namespace rankwatch {

// The tests of one job as far as they are known, from which a framework selects those of a launch.
struct JobTests {
  bool collected = false;  // `known` has been filled in.
  bool resumed = false;    // An earlier attempt of the run did some of `done`.
  int launches = 0;        // Those that are over.
  StringTable known;
  StringTable done;
  StringTable fatal_collectors;  // Files that killed the worker that collected them.

  bool IsPending(std::string_view id) const {
    return !done.contains(id) && !fatal_collectors.contains(id);
  }
};

}  // namespace rankwatch
