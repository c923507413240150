// Stands in for libnvidia-ml.so.1: three GPUs, of which the second may not be opened. With
// STAND_IN_NO_DRIVER set, it finds no driver.
#include <array>
#include <cstdio>
#include <cstdlib>

namespace {

constexpr int kSuccess = 0;
constexpr int kUninitialized = 1;
constexpr int kNoPermission = 4;
constexpr int kDriverNotLoaded = 9;

std::array<const char*, 3> uuids = {"GPU-aaaa", "GPU-bbbb", "GPU-cccc"};
bool initialized = false;

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): these are NVML's names.
extern "C" {

int nvmlInit_v2() {
  initialized = std::getenv("STAND_IN_NO_DRIVER") == nullptr;
  return initialized ? kSuccess : kDriverNotLoaded;
}

int nvmlShutdown() {
  initialized = false;
  return kSuccess;
}

int nvmlDeviceGetCount_v2(unsigned* count) {
  if (!initialized) return kUninitialized;
  *count = uuids.size();
  return kSuccess;
}

int nvmlDeviceGetHandleByIndex_v2(unsigned index, void** device) {
  if (index == 1) return kNoPermission;
  *device = static_cast<void*>(&uuids.at(index));
  return kSuccess;
}

int nvmlDeviceGetUUID(void* device, char* uuid, unsigned size) {
  std::snprintf(uuid, size, "%s", *static_cast<const char**>(device));
  return kSuccess;
}
}
// NOLINTEND(readability-identifier-naming)
