#pragma once
#include <string>
#include <vector>

#include "runner/witness/model/process_tree.h"

namespace rankwatch {

// Whose something is: a test's, or that of a fixture which the test has set up.
struct Origin {
  const Session* session = nullptr;  // Null for what no test has made.
  std::string test;
  std::string fixture;  // As in fixtures.h.
};

// Of what the process makes now. One that a test has started works for that test for good.
Origin OriginOf(const TrackedProcess& process);

// Whether it runs the entry's own tests.
inline bool RunsTests(const TrackedProcess& process) {
  return !process.sessions.empty() && !process.sessions.front()->inner;
}

// Whether a library keeps the process for all tests, as multiprocessing does its fork server.
bool ServesAllTests(const TrackedProcess& process);

}  // namespace rankwatch
