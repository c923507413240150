#include "runner/cli/commands/run_guard.h"

#include "runner/os/standard_streams.h"
#include "runner/os/working_directory.h"

namespace rankwatch {

RunGuard::RunGuard() {
  RequireWorkingDirectory();
  if (IsStandardOutputBroken()) FlushStandardOutput();
}

void RunGuard::Check() {
  constexpr Nanos kPatienceForSignal = 250 * kMillisecond;
  RequireWorkingDirectory();
  if (!IsStandardOutputBroken()) stdout_last_sound_ = MonotonicNow();
  if (MonotonicNow() - stdout_last_sound_ > kPatienceForSignal) FlushStandardOutput();
}

}  // namespace rankwatch
