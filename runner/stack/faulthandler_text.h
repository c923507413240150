// The tracebacks that Python's faulthandler writes when a process takes a fatal signal.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "proto/process.pb.h"

namespace rankwatch {

struct FaulthandlerDump {
  std::string signal;               // "SIGSEGV".
  std::vector<pb::Thread> threads;  // With Python stacks and thread pointers; no tids.
  std::optional<size_t> current;    // The thread that took the signal, if Python knows it.
};

// The last dump in `text`.
std::optional<FaulthandlerDump> ParseFaulthandlerDump(std::string_view text);

// `text` without its dumps, which would otherwise bury a process's own last words.
std::string WithoutFaulthandlerDumps(std::string text);

}  // namespace rankwatch
