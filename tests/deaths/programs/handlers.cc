// Faults under signal handlers that hide them, or cure them.
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <csetjmp>
#include <csignal>
#include <cstdlib>

#include "deaths.h"

namespace {

// Runs `fault` with `handler` for SIGSEGV, on a signal stack.
void Under(void (*handler)(int), void (*fault)()) {
  static std::array<char, 1 << 17> room;
  const stack_t stack = {.ss_sp = room.data(), .ss_flags = 0, .ss_size = room.size()};
  sigaltstack(&stack, nullptr);
  struct sigaction action = {};
  action.sa_handler = handler;
  action.sa_flags = SA_ONSTACK | SA_NODEFER;
  struct sigaction previous = {};
  sigaction(SIGSEGV, &action, &previous);
  fault();
  sigaction(SIGSEGV, &previous, nullptr);
}

void Reraise(int number) {
  std::signal(number, SIG_DFL);
  std::raise(number);
}

sigjmp_buf recovery;

void ProbeNull() {
  if (sigsetjmp(recovery, 1) == 0) WriteThroughNull();
}

void* lazy_page;

}  // namespace

extern "C" {

void FaultThenReraise() { Under(Reraise, WriteThroughNull); }

void FaultThenExit() {
  Under([](int) { _exit(1); }, WriteThroughNull);
}

void FaultThenExitZero() {
  Under([](int) { _exit(0); }, WriteThroughNull);
}

void FaultThenAbort() {
  Under([](int) { std::abort(); }, WriteThroughNull);
}

void FaultThenKillSelf() {
  Under([](int) { kill(getpid(), SIGKILL); }, WriteThroughNull);
}

void FaultThenHang() {
  Under([](int) { SleepForever(); }, WriteThroughNull);
}

void OverflowThenExit() {
  Under([](int) { _exit(1); }, OverflowStack);
}

void FaultThenJumpOut() {
  Under([](int) { siglongjmp(recovery, 1); }, ProbeNull);
}

void FaultThenRepair() {
  lazy_page = mmap(nullptr, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  Under([](int) { mprotect(lazy_page, 1, PROT_WRITE); },
        [] { *static_cast<volatile char*>(lazy_page) = 1; });
}

}  // extern "C"
