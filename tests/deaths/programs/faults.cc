// Instructions that fault. Operands are volatile so that no compiler sees it coming.
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <ctime>
#include <thread>
#include <vector>

#include "deaths.h"

namespace {

constexpr size_t kMebibyte = size_t{1} << 20;

char* MapFile(const char* path, off_t file_size, size_t mapped_size) {
  const int file = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
  if (file < 0 || ftruncate(file, file_size) != 0) _exit(2);
  return static_cast<char*>(
      mmap(nullptr, mapped_size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0));
}

}  // namespace

namespace engine {

struct BlockTable {
  [[nodiscard]] int Lookup(int index) const { return blocks[index]; }
  int* volatile blocks = nullptr;
};

}  // namespace engine

extern "C" {

void WriteThroughNull() {
  int* volatile target = nullptr;
  *target = 1;
}

void CallNullPointer() {
  void (*volatile callback)() = nullptr;
  callback();
}

int FaultInMethod() { return engine::BlockTable().Lookup(3); }

size_t FaultInLibc() {
  const char* volatile text = nullptr;
  return std::strlen(text);
}

// The coarse clock is read in the vDSO, which has no unwind tables on aarch64.
void FaultInVdso() {
  timespec* volatile time = nullptr;
  clock_gettime(CLOCK_MONOTONIC_COARSE, time);
}

void FaultInThread() { std::thread(WriteThroughNull).join(); }

// Leaves a core file of a little over 8 MiB.
void FaultWithBallast() {
  const std::vector<char> ballast(8 * kMebibyte, 'x');
  WriteThroughNull();
}

void WriteToReadOnlyPage() {
  void* page = mmap(nullptr, 1, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  *static_cast<volatile char*>(page) = 1;
}

// On x86-64 the kernel gives this fault no address and says that it sent the signal itself.
int ReadPoisonedPointer() {
  const volatile uintptr_t poison = 0xdeadbeefdeadbee0;
  return *reinterpret_cast<int*>(poison);
}

int Recurse(int depth) { return depth < 0 ? 0 : Recurse(depth + 1) + 1; }

void OverflowStack() {
  rlimit limit{};
  getrlimit(RLIMIT_STACK, &limit);
  limit.rlim_cur = std::min<rlim_t>(limit.rlim_cur, 8 * kMebibyte);
  setrlimit(RLIMIT_STACK, &limit);
  Recurse(0);
}

void OverflowThreadStack() { std::thread(Recurse, 0).join(); }

void WritePastEndOfFile(const char* path) { MapFile(path, 1, kMebibyte)[kMebibyte - 1] = 1; }

// `path` is on a file system with less than 1 MiB free.
void FillSharedMemory(const char* path) {
  std::memset(MapFile(path, kMebibyte, kMebibyte), 1, kMebibyte);
}

void RunIllegalInstruction() {
#ifdef __aarch64__
  asm volatile("udf #0");
#else
  asm volatile("ud2");
#endif
}

// SIGILL on x86-64, SIGTRAP on aarch64.
void Trap() { __builtin_trap(); }

// Faults on x86-64 only.
int DivideByZero() {
  const volatile int tokens = 64;
  const volatile int batches = 0;
  return tokens / batches;
}

}  // extern "C"
