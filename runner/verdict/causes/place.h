// Where a thread is, in few words.
#pragma once

#include <string>
#include <vector>

#include "proto/process.pb.h"

namespace rankwatch {

// The call of communication that it is in, or else the innermost function that is the user's.
// Empty when it has no stack.
std::string PlaceOf(const pb::Thread& thread);

bool IsCommunicating(const pb::Thread& thread);

// The frames that a finding shows, innermost first. What lies inside a call of communication
// matters only if the thread `faulted` there.
std::vector<pb::Frame> WhereOf(const pb::Thread& thread, bool faulted);

// What the thread waits on, as a noun phrase; empty when /proc did not tell.
std::string WaitPhrase(const pb::Process& process, const pb::Thread& thread);

// Equal for threads that are at the same point of the same code. Stacks are cut where they enter
// communication, since ranks that spin there are never at the same instruction.
std::string LikenessOf(const pb::Thread& thread);

}  // namespace rankwatch
