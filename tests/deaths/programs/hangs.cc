// Native code that never returns.
#include <unistd.h>

#include <latch>
#include <mutex>
#include <thread>

#include "deaths.h"

namespace {

std::mutex cache_mutex;
std::latch mutex_taken(1);

}  // namespace

extern "C" {

void SleepForever() {
  for (;;) pause();
}

void KeepMutex() {
  const std::lock_guard lock(cache_mutex);
  mutex_taken.count_down();
  SleepForever();
}

void WaitForMutex() {
  std::thread(SleepForever).detach();  // A bystander, which must not get the blame.
  std::thread(KeepMutex).detach();
  mutex_taken.wait();
  const std::lock_guard lock(cache_mutex);
}

}  // extern "C"
