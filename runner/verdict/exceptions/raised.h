#pragma once
#include <string>
#include <vector>

#include "runner/stack/frames.h"
#include "runner/stack/traceback_reader.h"
#include "runner/verdict/exceptions/process_ends.h"

namespace rankwatch {

// A traceback with the process that printed it.
struct Raised {
  const pb::Traceback* traceback = nullptr;
  int worker = 0;
  std::int64_t time = 0;
  pb::Process process;             // With no stacks.
  const pb::Event* end = nullptr;  // Of that process, if it has ended.
  bool in_handler = false;  // It was later seen in the clauses that had caught the exception.

  const pb::PythonException& First() const { return FirstException(*traceback); }
  // Its type and the first line of its message.
  std::string Headline() const;
};

// Oldest first. A traceback whose writer cannot be told is left out.
std::vector<Raised> RaisedIn(const GangRecord& gang, const Evidence::Events& events,
                             const ProcessEnds& ends);

// Whether a frame of `stack` lies in the clauses that caught the traceback's exception.
bool IsInHandler(const pb::Traceback& traceback, const Stack& stack);

}  // namespace rankwatch
