// Ways into abort().
#include <cassert>
#include <cstdlib>
#include <stdexcept>
#include <thread>

#include "deaths.h"

extern "C" {

void CallAbort() { std::abort(); }

void FailAssertion() {
  const volatile int free_blocks = 0;
  assert(free_blocks > 0);
}

void FreeTwice() {
  void* volatile block = std::malloc(32);
  std::free(block);
  std::free(block);
}

void ThrowUncaught() { throw std::out_of_range("no sequence 41 in this batch"); }

void ThrowInThread() { std::thread(ThrowUncaught).join(); }

void DropJoinableThread() { const std::thread forgotten(SleepForever); }

}  // extern "C"
