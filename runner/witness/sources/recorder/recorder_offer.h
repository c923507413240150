#pragma once

#include <filesystem>

#include "runner/witness/model/invocation.h"

namespace rankwatch {

// Lets the worker import rankwatch_recorder, and names the recorder to NCCL as its profiler plugin.
// NCCL loads only one, so that is not done where it would have loaded one of the user's.
// `directory` is the worker's.
void OfferRecorder(Invocation& invocation, const std::filesystem::path& scratch,
                   const std::filesystem::path& directory);

}  // namespace rankwatch
