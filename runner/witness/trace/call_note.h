#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>

#include "runner/os/proc.h"
#include "runner/witness/arch/registers.h"

namespace rankwatch {

// The system call that a thread stood in just before it was interrupted. On aarch64 the result
// overwrites the first argument, so that must be read beforehand.
class CallNote {
 public:
  // Of a thread that sleeps in a call, or is stopped at the end of one; empty for any other.
  static std::optional<CallNote> Take(pid_t tid);

  // For the thread's next stop. Empty unless the call that it is leaving is the one that was noted:
  // alike in all else, and with no time for another between.
  std::optional<std::uint64_t> FirstArgumentOf(pid_t tid, const Registers& registers,
                                               const SystemCall& call) const;

 private:
  BlockedCall call_;
  std::uint64_t sleeps_ = 0;
  std::optional<std::uint64_t> writes_;  // Finished ones, if this is one that has not.
};

}  // namespace rankwatch
