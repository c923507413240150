// How each test framework is started so that its tests can be seen and chosen.
#pragma once

#include <filesystem>

#include "proto/control.pb.h"
#include "runner/witness/sessions/gtest_listing.h"
#include "runner/witness/model/invocation.h"

namespace rankwatch {

inline constexpr const char* kSocketVariable = "RANKWATCH_SOCKET";
inline constexpr const char* kExitGuardVariable = "TEST_PREMATURE_EXIT_FILE";

// Whether the worker is GoogleTest that tells of its tests through rankwatch's listener.
inline bool UsesListener(const pb::WorkerSpec& spec) {
  return spec.entry().listens() && spec.entry().framework() == pb::Framework::gtest &&
         !spec.listing();
}

// The worker's command and environment. The files that they name are written into `scratch`.
// Throws when they cannot be.
Invocation PrepareInvocation(const pb::WorkerSpec& spec, const std::filesystem::path& scratch);

std::filesystem::path SocketIn(const std::filesystem::path& scratch);

}  // namespace rankwatch
