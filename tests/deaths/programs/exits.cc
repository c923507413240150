// Ends that are neither a fault nor an abort.
#include <sys/resource.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

#include "deaths.h"

namespace {

[[noreturn]] void SpinWithin(rlimit cpu_seconds) {
  setrlimit(RLIMIT_CPU, &cpu_seconds);
  for (volatile bool spinning = true;;) spinning = !spinning;
}

}  // namespace

extern "C" {

// Defined nowhere. It is bound lazily, so the loader only finds out at the call.
void AddedInNextRelease();

void CallMissingSymbol() { AddedInNextRelease(); }

void GiveUp() {
  std::fputs("no usable transport, giving up\n", stderr);
  std::exit(3);
}

void FaultAtExit() { std::atexit(WriteThroughNull); }

void SpinPastSoftCpuLimit() { SpinWithin({.rlim_cur = 1, .rlim_max = 60}); }

// The kernel sends SIGKILL, with no SIGXCPU first.
void SpinPastHardCpuLimit() { SpinWithin({.rlim_cur = 1, .rlim_max = 1}); }

// The daemon keeps the standard streams open.
void LeaveDaemon() {
  if (fork() != 0) return;
  setsid();
  SleepForever();
}

}  // extern "C"
