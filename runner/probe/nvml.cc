#include "runner/probe/nvml.h"

#include <dlfcn.h>

#include <array>
#include <memory>

namespace rankwatch {
namespace {

constexpr unsigned kUuidSize = 96;  // NVML_DEVICE_UUID_V2_BUFFER_SIZE

struct LibraryCloser {
  void operator()(void* handle) const { dlclose(handle); }
};
using Library = std::unique_ptr<void, LibraryCloser>;

// Whether the library has the function and it returned NVML_SUCCESS.
template <typename... Arguments>
bool Call(const Library& library, const char* name, Arguments... arguments) {
  const auto function = reinterpret_cast<int (*)(Arguments...)>(dlsym(library.get(), name));
  return function != nullptr && function(arguments...) == 0;
}

}  // namespace

std::vector<std::string> NvmlGpuUuids(const char* library) {
  std::vector<std::string> uuids;
  const Library nvml(dlopen(library, RTLD_NOW | RTLD_LOCAL));
  if (!nvml || !Call(nvml, "nvmlInit_v2")) return uuids;
  unsigned count = 0;
  Call(nvml, "nvmlDeviceGetCount_v2", &count);
  for (unsigned index = 0; index < count; ++index) {
    // The count includes devices that have failed, or that this process may not open.
    void* device = nullptr;
    std::array<char, kUuidSize> uuid{};
    if (Call(nvml, "nvmlDeviceGetHandleByIndex_v2", index, &device) &&
        Call(nvml, "nvmlDeviceGetUUID", device, uuid.data(), kUuidSize)) {
      uuids.emplace_back(uuid.data());
    }
  }
  Call(nvml, "nvmlShutdown");
  return uuids;
}

}  // namespace rankwatch
