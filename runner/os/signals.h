// Signal names, and signals as events rather than handlers.
#pragma once

#include <sys/signalfd.h>
#include <sys/types.h>

#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "runner/os/fd.h"

namespace rankwatch {

// "SIGSEGV", "SIGRTMIN+2".
std::string SignalName(int signal);

// The inverse; 0 for an unknown name.
int SignalNumber(std::string_view name);

// What a signal does to a process that neither catches nor ignores it.
enum class DefaultAction { kIgnore, kStop, kTerminate, kDumpCore };
DefaultAction DefaultActionOf(int signal);

// The calling thread's mask.
std::vector<int> BlockedSignals();
void SetBlockedSignals(std::span<const int> signals);

// Sends a signal that names `sender`, not the caller, as its origin.
void SendSignalFor(pid_t sender, pid_t target, int signal);

// Whether the calling process ignores it. A blocked signal is queued all the same.
bool IgnoresSignal(int signal);

// Blocks `signals` for good and queues them on a descriptor. Make it before any thread starts.
class SignalQueue {
 public:
  explicit SignalQueue(std::span<const int> signals);

  int Descriptor() const { return fd_.Get(); }

  // Empty when none is queued.
  std::optional<signalfd_siginfo> Take();

 private:
  Fd fd_;
};

}  // namespace rankwatch
