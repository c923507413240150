// Where the ranks of a gang with `wireup: env` can meet.
#pragma once

#include <string>

namespace rankwatch {

// The IPv4 address of this node's name or, where that is loopback, of its first running interface.
std::string ReachableAddress();

// A TCP port that is free now, and that this process has not given out lately. 0 if there is none.
int FindFreePort();

}  // namespace rankwatch
