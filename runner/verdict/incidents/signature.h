#pragma once

#include <string>
#include <string_view>

#include "runner/verdict/incidents/incident.h"

namespace rankwatch {

// Eight hexadecimal digits that name a bug: a hash of the cause and the innermost functions that
// are the user's. Lines, folders, addresses, pids, ranks and hosts play no part, and neither does
// the test, unless nothing else is known.
std::string SignatureOf(const Incident& incident);

// The same for a finding that has no stack.
std::string SignatureOf(pb::Cause::Value cause, std::string_view mark);

}  // namespace rankwatch
