#pragma once
#include <string>

#include "proto/journal.pb.h"

namespace rankwatch {

// What a failure says of the processes that its test depends on.
struct Complaint {
  bool of_exit = false;     // One has ended, or has a bad status.
  bool of_silence = false;  // One cannot be reached, or does not answer.
  bool of_error = false;    // One has answered with an error.

  bool Any() const { return of_exit || of_silence || of_error; }
};

// By its exception, and by the statements that pytest marks as failing.
Complaint ComplaintOf(const pb::TestFailed& failure);
// By an exception's type and message.
Complaint ComplaintIn(const std::string& exception);

}  // namespace rankwatch
