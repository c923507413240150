#pragma once
#include <sys/types.h>

#include <string>

namespace rankwatch {

// The name that a process has given itself, or was given in place of its program's: in its command
// line, as setproctitle does, or else with prctl. Empty for none.
std::string TitleOf(pid_t pid);

}  // namespace rankwatch
