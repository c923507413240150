// How a worker is started, so that any test framework below it can reach the witness.
#pragma once

#include <filesystem>

#include "proto/control.pb.h"
#include "runner/witness/model/invocation.h"
#include "runner/witness/sessions/session_adapter.h"

namespace rankwatch {

inline constexpr const char* kSocketVariable = "RANKWATCH_SOCKET";

std::filesystem::path SocketIn(const std::filesystem::path& scratch);

// Fills in the worker's command and environment, with what `adapter` adds. The files that they name
// are written into `scratch`. Throws when they cannot be.
void PrepareInvocation(const pb::WorkerSpec& spec, const std::filesystem::path& scratch,
                       SessionAdapter& adapter, Invocation& invocation);

}  // namespace rankwatch
