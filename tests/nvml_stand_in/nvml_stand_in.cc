// Stands in for libnvidia-ml.so.1. node.h says how tests drive it.
#include <nvml.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <map>
#include <string>

#include "tests/nvml_stand_in/node.h"

using stand_in::Gpu;
using stand_in::kNone;
using stand_in::Node;

namespace {

constexpr std::uint64_t kReservedBytes = 512 << 20;

int initializations = 0;

// For each GPU that was subscribed to, the types wanted and how many events had come before.
std::map<int, std::pair<std::uint64_t, size_t>> subscriptions;
size_t next_event = 0;

nvmlDevice_t Handle(int gpu) { return reinterpret_cast<nvmlDevice_t>(std::intptr_t{gpu} + 1); }
int Place(nvmlDevice_t device) { return reinterpret_cast<std::intptr_t>(device) - 1; }

stand_in::Fault LastFault(const Node& node, const std::string& function, int gpu) {
  stand_in::Fault last;
  for (const stand_in::Fault& fault : node.faults) {
    if (fault.function == function && (fault.gpu == kNone || fault.gpu == gpu)) last = fault;
  }
  return last;
}

nvmlReturn_t Injected(const Node& node, const std::string& function, int gpu) {
  stand_in::Fault fault = LastFault(node, function, gpu);
  for (; fault.kind == "hang"; fault = LastFault(stand_in::ReadNode(), function, gpu))
    usleep(50'000);
  if (fault.kind == "crash") std::raise(SIGSEGV);
  return static_cast<nvmlReturn_t>(fault.code);
}

// Runs `answer` with the node, unless the call is to fail.
nvmlReturn_t Serve(const char* function, int gpu, auto answer) {
  if (initializations == 0) return NVML_ERROR_UNINITIALIZED;
  const Node node = stand_in::ReadNode();
  if (gpu >= static_cast<int>(node.gpus.size())) return NVML_ERROR_INVALID_ARGUMENT;
  if (const nvmlReturn_t code = Injected(node, function, gpu)) return code;
  if constexpr (std::is_void_v<decltype(answer(node))>) {
    answer(node);
    return NVML_SUCCESS;
  } else {
    return answer(node);
  }
}

nvmlReturn_t Serve(const char* function, nvmlDevice_t device, auto answer) {
  return Serve(function, Place(device),
               [&](const Node& node) { return answer(node.gpus.at(Place(device))); });
}

nvmlReturn_t Copy(const std::string& text, char* buffer, unsigned size) {
  if (text.size() >= size) return NVML_ERROR_INSUFFICIENT_SIZE;
  std::snprintf(buffer, size, "%s", text.c_str());
  return NVML_SUCCESS;
}

nvmlReturn_t TakeEvent(const Node& node, nvmlEventData_t& data) {
  while (next_event < node.events.size()) {
    const stand_in::Event& event = node.events[next_event++];
    const auto [types, earlier] = subscriptions[event.gpu];
    if ((types & event.type) == 0 || next_event <= earlier) continue;
    data = {Handle(event.gpu), event.type, event.xid, static_cast<unsigned>(event.instance), ~0U};
    return NVML_SUCCESS;
  }
  return NVML_ERROR_TIMEOUT;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming,readability-inconsistent-declaration-parameter-name):
// these are NVML's names.
const char* nvmlErrorString(nvmlReturn_t code) {
  static const std::map<nvmlReturn_t, const char*> kTexts = {
      {NVML_ERROR_UNINITIALIZED, "Uninitialized"},
      {NVML_ERROR_INVALID_ARGUMENT, "Invalid Argument"},
      {NVML_ERROR_NOT_SUPPORTED, "Not Supported"},
      {NVML_ERROR_NO_PERMISSION, "Insufficient Permissions"},
      {NVML_ERROR_NOT_FOUND, "Not Found"},
      {NVML_ERROR_DRIVER_NOT_LOADED, "Driver Not Loaded"},
      {NVML_ERROR_FUNCTION_NOT_FOUND, "Function Not Found"},
      {NVML_ERROR_GPU_IS_LOST, "GPU is lost"},
      {NVML_ERROR_LIB_RM_VERSION_MISMATCH, "Driver/library version mismatch"},
  };
  return kTexts.contains(code) ? kTexts.at(code) : "Unknown Error";
}

nvmlReturn_t nvmlInit_v2() {
  const Node node = stand_in::ReadNode();
  if (!node.has_driver) return NVML_ERROR_DRIVER_NOT_LOADED;
  if (const nvmlReturn_t code = Injected(node, __func__, kNone)) return code;
  ++initializations;
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlShutdown() {
  return Serve(__func__, kNone, [](const Node&) { --initializations; });
}

nvmlReturn_t nvmlSystemGetDriverVersion(char* version, unsigned size) {
  return Serve(__func__, kNone, [&](const Node& node) { return Copy(node.driver, version, size); });
}

nvmlReturn_t nvmlSystemGetCudaDriverVersion(int* version) {
  return Serve(__func__, kNone, [&](const Node& node) { *version = node.cuda; });
}

nvmlReturn_t nvmlDeviceGetCount_v2(unsigned* count) {
  return Serve(__func__, kNone, [&](const Node& node) {
    *count = std::ranges::count(node.gpus, kNone, &Gpu::parent);
  });
}

nvmlReturn_t nvmlDeviceGetHandleByIndex_v2(unsigned index, nvmlDevice_t* device) {
  return Serve(__func__, Handle(index), [&](const Gpu& gpu) {
    *device = Handle(index);
    return gpu.parent == kNone ? NVML_SUCCESS : NVML_ERROR_INVALID_ARGUMENT;
  });
}

nvmlReturn_t nvmlDeviceGetHandleByUUID(const char* uuid, nvmlDevice_t* device) {
  return Serve(__func__, kNone, [&](const Node& node) {
    const auto found = std::ranges::find(node.gpus, uuid, &Gpu::uuid);
    *device = Handle(found - node.gpus.begin());
    return found != node.gpus.end() ? NVML_SUCCESS : NVML_ERROR_NOT_FOUND;
  });
}

nvmlReturn_t nvmlDeviceGetIndex(nvmlDevice_t device, unsigned* index) {
  return Serve(__func__, device, [&](const Gpu&) { *index = Place(device); });
}

nvmlReturn_t nvmlDeviceGetUUID(nvmlDevice_t device, char* uuid, unsigned size) {
  return Serve(__func__, device, [&](const Gpu& gpu) { return Copy(gpu.uuid, uuid, size); });
}

nvmlReturn_t nvmlDeviceGetName(nvmlDevice_t device, char* name, unsigned size) {
  return Serve(__func__, device, [&](const Gpu& gpu) { return Copy(gpu.name, name, size); });
}

nvmlReturn_t nvmlDeviceGetPciInfo_v3(nvmlDevice_t device, nvmlPciInfo_t* pci) {
  return Serve(__func__, device, [&](const Gpu&) {
    *pci = {.bus = 0x10U + Place(device)};
    std::snprintf(pci->busId, sizeof pci->busId, NVML_DEVICE_PCI_BUS_ID_FMT, 0, pci->bus, 0);
  });
}

nvmlReturn_t nvmlDeviceGetCudaComputeCapability(nvmlDevice_t device, int* major, int* minor) {
  return Serve(__func__, device, [&](const Gpu& gpu) {
    *major = gpu.major;
    *minor = gpu.minor;
  });
}

nvmlReturn_t nvmlDeviceGetMemoryInfo(nvmlDevice_t device, nvmlMemory_t* memory) {
  return Serve(__func__, device, [&](const Gpu& gpu) {
    std::uint64_t used = kReservedBytes + gpu.held_bytes;
    for (const auto& [pid, use] : gpu.uses) used += use.bytes;
    used = std::min(used, gpu.bytes);
    *memory = {.total = gpu.bytes, .free = gpu.bytes - used, .used = used};
  });
}

nvmlReturn_t nvmlDeviceGetMemoryInfo_v2(nvmlDevice_t device, nvmlMemory_v2_t* memory) {
  if (memory->version != nvmlMemory_v2) return NVML_ERROR_ARGUMENT_VERSION_MISMATCH;
  return Serve(__func__, device, [&](const Gpu& gpu) {
    memory->total = gpu.bytes;
    memory->reserved = kReservedBytes;
  });
}

nvmlReturn_t nvmlDeviceGetComputeRunningProcesses_v3(nvmlDevice_t device, unsigned* count,
                                                     nvmlProcessInfo_t* infos) {
  return Serve(__func__, device, [&](const Gpu& gpu) {
    if (std::exchange(*count, gpu.uses.size()) < gpu.uses.size()) {
      return NVML_ERROR_INSUFFICIENT_SIZE;
    }
    for (const auto& [pid, use] : gpu.uses) {
      *infos++ = {use.shown_pid, use.bytes, static_cast<unsigned>(gpu.instance), ~0U};
    }
    stand_in::AppendToNode("listed " + std::to_string(Place(device)));
    return NVML_SUCCESS;
  });
}

nvmlReturn_t nvmlDeviceGetP2PStatus(nvmlDevice_t one, nvmlDevice_t other, nvmlGpuP2PCapsIndex_t,
                                    nvmlGpuP2PStatus_t* status) {
  return Serve(__func__, Place(one), [&](Node node) {
    *status = static_cast<nvmlGpuP2PStatus_t>(node.peers[{Place(one), Place(other)}]);
  });
}

nvmlReturn_t nvmlDeviceGetDeviceHandleFromMigDeviceHandle(nvmlDevice_t mig, nvmlDevice_t* device) {
  return Serve(__func__, mig, [&](const Gpu& part) {
    *device = Handle(part.parent);
    return part.parent != kNone ? NVML_SUCCESS : NVML_ERROR_INVALID_ARGUMENT;
  });
}

nvmlReturn_t nvmlDeviceGetGpuInstanceId(nvmlDevice_t mig, unsigned* instance) {
  return Serve(__func__, mig, [&](const Gpu& part) {
    *instance = part.instance;
    return part.parent != kNone ? NVML_SUCCESS : NVML_ERROR_NOT_SUPPORTED;
  });
}

nvmlReturn_t nvmlEventSetCreate(nvmlEventSet_t* set) {
  return Serve(__func__, kNone,
               [&](const Node&) { *set = reinterpret_cast<nvmlEventSet_t>(&subscriptions); });
}

nvmlReturn_t nvmlEventSetFree(nvmlEventSet_t) {
  subscriptions.clear();
  next_event = 0;
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetSupportedEventTypes(nvmlDevice_t device, unsigned long long* types) {
  return Serve(__func__, device, [&](const Gpu&) { *types = nvmlEventTypeAll; });
}

nvmlReturn_t nvmlDeviceRegisterEvents(nvmlDevice_t device, unsigned long long types,
                                      nvmlEventSet_t) {
  return Serve(__func__, Place(device), [&](const Node& node) {
    subscriptions[Place(device)] = {types, node.events.size()};
    stand_in::AppendToNode("subscribed " + std::to_string(Place(device)));
  });
}

nvmlReturn_t nvmlEventSetWait_v2(nvmlEventSet_t, nvmlEventData_t* data, unsigned timeout_ms) {
  constexpr unsigned kStepMs = 5;
  for (unsigned waited_ms = 0;; waited_ms += kStepMs) {
    const nvmlReturn_t code =
        Serve(__func__, kNone, [&](const Node& node) { return TakeEvent(node, *data); });
    if (code != NVML_ERROR_TIMEOUT || waited_ms >= timeout_ms) return code;
    usleep(kStepMs * 1000);
  }
}
// NOLINTEND(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
