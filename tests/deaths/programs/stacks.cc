// Faults under stacks that are damaged, or too many.
#include <pthread.h>

#include <cstring>
#include <thread>

#include "deaths.h"

namespace {

// Both processors keep the caller's frame pointer there, and the return address after it.
void LoopOwnFrame() {
  auto** record = static_cast<void**>(__builtin_frame_address(0));
  record[0] = static_cast<void*>(record);
  WriteThroughNull();
}

// Its unwind tables go by the frame pointer, since its size is not known.
void CallFromVariableFrame(size_t size) {
  std::memset(__builtin_alloca(size), 0, size);
  LoopOwnFrame();
}

}  // namespace

extern "C" {

void FaultOnCyclicStack() { CallFromVariableFrame(64); }

void FaultOnSmashedStack() {
  std::memset(__builtin_frame_address(0), 'A', 256);
  WriteThroughNull();
}

// The youngest of 1,102 threads faults.
void FaultAmongManyThreads() {
  pthread_attr_t small;
  pthread_attr_init(&small);
  pthread_attr_setstacksize(&small, PTHREAD_STACK_MIN);
  for (int count = 0; count < 1100; ++count) {
    pthread_t thread{};
    pthread_create(&thread, &small, [](void*) -> void* { SleepForever(); }, nullptr);
  }
  std::thread(WriteThroughNull).join();
}

}  // extern "C"
