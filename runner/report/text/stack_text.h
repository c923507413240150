// Stacks in words.
#pragma once

#include <string>

#include "proto/process.pb.h"

namespace rankwatch {

using Frames = google::protobuf::RepeatedPtrField<pb::Frame>;

// A few frames in short: "allocate (pool.py:88) ← start_engine (engine.py:31)". A chain too long
// for a row has a line for each frame.
std::string WhereText(const Frames& frames);

// Both stacks of a thread in full, a numbered line for each frame. Frames that repeat, as in a
// stack overflow, are written once with their count. Empty when there is no frame.
std::string StacksText(const Frames& native_stack, const Frames& python_stack);

}  // namespace rankwatch
