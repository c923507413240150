#pragma once
#include "runner/witness/model/process_tree.h"

namespace rankwatch {

// The witness's number for the process or thread that the thread `viewer` knows as `number`. They
// differ below `unshare --pid` and in containers. 0 if the tree has no such thread there.
pid_t PidSeenBy(pid_t viewer, pid_t number, const ProcessTree& tree);

}  // namespace rankwatch
