#include "runner/probe/nvml.h"

#include <dlfcn.h>

#include <array>
#include <limits>
#include <string_view>
#include <utility>

namespace rankwatch {
namespace {

constexpr int kNvmlInsufficientSize = 7;
constexpr int kNvmlTimeout = 10;
constexpr unsigned kNvmlTextSize = 96;  // The largest of NVML's sizes for names and versions.
constexpr unsigned kNvmlNoInstance = std::numeric_limits<unsigned>::max();

// nvmlPciInfo_t, nvmlProcessInfo_t and nvmlEventData_t. The tests' stand-in fills NVIDIA's own.
struct NvmlPciInfo {
  std::array<char, 16> legacy_bus_id;
  std::array<unsigned, 5> numbers;
  std::array<char, 32> bus_id;
};
struct NvmlProcessInfo {
  unsigned pid;
  std::uint64_t bytes;
  unsigned gpu_instance;
  unsigned compute_instance;
};
struct NvmlEventData {
  Nvml::Device device;
  std::uint64_t type;
  std::uint64_t data;
  unsigned gpu_instance;
  unsigned compute_instance;
};

}  // namespace

NvmlError::NvmlError(const std::string& call, int code, std::string text)
    : std::runtime_error(call + ": " + text + " (NVML error " + std::to_string(code) + ")"),
      code_(code),
      text_(std::move(text)) {}

void Nvml::LibraryCloser::operator()(void* handle) const { dlclose(handle); }

template <typename... Arguments>
int Nvml::Try(const char* function, Arguments... arguments) const {
  const auto call = reinterpret_cast<int (*)(Arguments...)>(dlsym(library_.get(), function));
  return call != nullptr ? call(arguments...) : NvmlError::kFunctionNotFound;
}

template <typename... Arguments>
void Nvml::Call(const char* function, Arguments... arguments) const {
  Check(function, Try(function, arguments...));
}

template <typename Result, typename... Arguments>
Result Nvml::Ask(const char* function, Arguments... arguments) const {
  Result result{};
  Call(function, arguments..., &result);
  return result;
}

template <typename... Arguments>
std::string Nvml::AskText(const char* function, Arguments... arguments) const {
  std::array<char, kNvmlTextSize + 1> text{};
  Call(function, arguments..., text.data(), kNvmlTextSize);
  return text.data();
}

void Nvml::Check(const char* function, int code) const {
  if (code == 0) return;
  const auto describe =
      reinterpret_cast<const char* (*)(int)>(dlsym(library_.get(), "nvmlErrorString"));
  const char* text = describe != nullptr ? describe(code) : nullptr;
  throw NvmlError(function, code, text != nullptr ? text : "the library is not NVML");
}

Nvml::Nvml(const char* library) : library_(dlopen(library, RTLD_NOW | RTLD_LOCAL)) {
  if (!library_) {
    // The loader names the file that it lacks first, and that may be one that NVML needs.
    const std::string why = dlerror();
    const bool missing = why.starts_with(std::string(library) + ": cannot open shared object");
    throw NvmlError("dlopen", missing ? NvmlError::kLibraryNotFound : NvmlError::kUnknown, why);
  }
  Call("nvmlInit_v2");
}

Nvml::~Nvml() {
  if (event_set_ != nullptr) Try("nvmlEventSetFree", event_set_);
  Try("nvmlShutdown");
}

std::string Nvml::DriverVersion() const { return AskText("nvmlSystemGetDriverVersion"); }

int Nvml::CudaDriverVersion() const { return Ask<int>("nvmlSystemGetCudaDriverVersion"); }

unsigned Nvml::Count() const { return Ask<unsigned>("nvmlDeviceGetCount_v2"); }

Nvml::Device Nvml::ByIndex(unsigned index) const {
  return Ask<Device>("nvmlDeviceGetHandleByIndex_v2", index);
}

Nvml::Device Nvml::ByUuid(const std::string& uuid) const {
  return Ask<Device>("nvmlDeviceGetHandleByUUID", uuid.c_str());
}

unsigned Nvml::Index(Device gpu) const { return Ask<unsigned>("nvmlDeviceGetIndex", gpu); }

std::string Nvml::Uuid(Device device) const { return AskText("nvmlDeviceGetUUID", device); }

std::string Nvml::Name(Device device) const { return AskText("nvmlDeviceGetName", device); }

std::string Nvml::PciBusId(Device gpu) const {
  auto info = Ask<NvmlPciInfo>("nvmlDeviceGetPciInfo_v3", gpu);
  info.bus_id.back() = '\0';
  return info.bus_id.data();
}

Nvml::Capability Nvml::ComputeCapability(Device gpu) const {
  Capability capability;
  Call("nvmlDeviceGetCudaComputeCapability", gpu, &capability.major, &capability.minor);
  return capability;
}

Nvml::Memory Nvml::MemoryOf(Device device) const {
  return Ask<Memory>("nvmlDeviceGetMemoryInfo", device);
}

std::uint64_t Nvml::ReservedBytes(Device device) const {
  struct Memory2 {
    unsigned version = sizeof(Memory2) | (2U << 24U);
    std::uint64_t total = 0;
    std::uint64_t reserved = 0;
    std::uint64_t free = 0;
    std::uint64_t used = 0;
  };
  return Ask<Memory2>("nvmlDeviceGetMemoryInfo_v2", device).reserved;
}

std::vector<Nvml::Process> Nvml::ComputeProcesses(Device device) const {
  constexpr const char* kFunction = "nvmlDeviceGetComputeRunningProcesses_v3";
  constexpr unsigned kRoomForNewcomers = 32;
  std::vector<NvmlProcessInfo> infos;
  unsigned count = 0;
  int code = kNvmlInsufficientSize;
  for (int attempt = 0; attempt < 3 && code == kNvmlInsufficientSize; ++attempt) {
    count += kRoomForNewcomers;
    infos.resize(count);
    code = Try(kFunction, device, &count, infos.data());
  }
  Check(kFunction, code);
  infos.resize(count);
  std::vector<Process> processes;
  for (const NvmlProcessInfo& info : infos) {
    Process& process = processes.emplace_back(Process{.pid = info.pid});
    if (info.bytes != std::numeric_limits<std::uint64_t>::max()) process.bytes = info.bytes;
  }
  return processes;
}

Nvml::PeerStatus Nvml::PeerAccess(Device gpu, Device peer) const {
  constexpr int kRead = 0;
  return Ask<PeerStatus>("nvmlDeviceGetP2PStatus", gpu, peer, kRead);
}

Nvml::Device Nvml::GpuOfMig(Device mig) const {
  return Ask<Device>("nvmlDeviceGetDeviceHandleFromMigDeviceHandle", mig);
}

unsigned Nvml::GpuInstance(Device mig) const {
  return Ask<unsigned>("nvmlDeviceGetGpuInstanceId", mig);
}

void Nvml::Subscribe(Device gpu) {
  if (event_set_ == nullptr) event_set_ = Ask<void*>("nvmlEventSetCreate");
  // Asking for one type that the GPU lacks would register none.
  const std::uint64_t types = Ask<std::uint64_t>("nvmlDeviceGetSupportedEventTypes", gpu) &
                              (Event::kCorrectedEcc | Event::kUncorrectedEcc | Event::kXid);
  Call("nvmlDeviceRegisterEvents", gpu, types, event_set_);
}

std::optional<Nvml::Event> Nvml::NextEvent(unsigned timeout_ms) const {
  constexpr const char* kFunction = "nvmlEventSetWait_v2";
  NvmlEventData data{};
  const int code = Try(kFunction, event_set_, &data, timeout_ms);
  if (code == kNvmlTimeout) return std::nullopt;
  Check(kFunction, code);
  Event event{.device = data.device, .type = data.type, .xid = data.data};
  if (data.gpu_instance != kNvmlNoInstance) event.gpu_instance = data.gpu_instance;
  return event;
}

std::vector<std::string> NvmlGpuUuids(const char* library) {
  std::vector<std::string> uuids;
  try {
    const Nvml nvml(library);
    for (unsigned index = 0, count = nvml.Count(); index < count; ++index) {
      try {
        uuids.push_back(nvml.Uuid(nvml.ByIndex(index)));
      } catch (const NvmlError&) {
        continue;
      }
    }
  } catch (const NvmlError&) {
    return {};
  }
  return uuids;
}

}  // namespace rankwatch
