// NVIDIA's management library, opened at run time so that nothing of CUDA is linked.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

namespace rankwatch {

inline constexpr const char* kNvmlLibrary = "libnvidia-ml.so.1";

// what() reads "nvmlInit_v2: Driver Not Loaded (NVML error 9)".
class NvmlError : public std::runtime_error {
 public:
  // Those of NVML's codes that callers tell apart.
  enum Code {
    kNotSupported = 3,
    kNoPermission = 4,
    kDriverNotLoaded = 9,
    kLibraryNotFound = 12,
    kFunctionNotFound = 13,
    kGpuIsLost = 15,
    kUnknown = 999,
  };

  NvmlError(const std::string& call, int code, std::string text);

  int code() const { return code_; }
  const std::string& text() const { return text_; }  // The library's, or the dynamic loader's.

  // The node has no such library or no driver. Any other error means that something is broken.
  bool MeansAbsent() const { return code_ == kLibraryNotFound || code_ == kDriverNotLoaded; }

 private:
  int code_;
  std::string text_;
};

// Every member throws NvmlError on failure. With a sick GPU any of them may also take seconds, hang
// or crash, so use this in a process that can be abandoned.
class Nvml {
 public:
  // A GPU, or a MIG device. Valid as long as the Nvml.
  enum class Device : std::uintptr_t {};

  struct Capability {
    int major = 0;
    int minor = 0;
  };
  struct Memory {
    std::uint64_t total = 0;
    std::uint64_t free = 0;
    std::uint64_t used = 0;  // With what the driver keeps for itself.
  };
  struct Process {
    unsigned pid = 0;  // With many drivers that of the host's pid namespace, not the caller's.
    std::optional<std::uint64_t> bytes;
  };
  struct Event {
    enum Type : std::uint64_t { kCorrectedEcc = 1, kUncorrectedEcc = 2, kXid = 8 };
    Device device{};
    std::uint64_t type = 0;
    std::uint64_t xid = 0;
    std::optional<unsigned> gpu_instance;  // Under MIG, when it concerns one instance alone.
  };
  enum class PeerStatus {
    kOk,
    kChipsetNotSupported,
    kGpuNotSupported,
    kTopologyNotSupported,
    kDisabledByRegistryKey,
    kNotSupported,
    kUnknown,
  };

  explicit Nvml(const char* library = kNvmlLibrary);
  Nvml(const Nvml&) = delete;
  Nvml& operator=(const Nvml&) = delete;
  ~Nvml();

  std::string DriverVersion() const;  // "580.65.06".
  int CudaDriverVersion() const;      // 13000 for 13.0.

  // The count includes GPUs that have failed, or that this process may not open.
  unsigned Count() const;
  Device ByIndex(unsigned index) const;
  Device ByUuid(const std::string& uuid) const;  // Whole, of a GPU or a MIG device.

  unsigned Index(Device gpu) const;
  std::string Uuid(Device device) const;
  std::string Name(Device device) const;
  std::string PciBusId(Device gpu) const;
  Capability ComputeCapability(Device gpu) const;
  Memory MemoryOf(Device device) const;
  // What the driver keeps for itself.
  std::uint64_t ReservedBytes(Device device) const;
  std::vector<Process> ComputeProcesses(Device device) const;

  // Whether `gpu` can read the memory of `peer`.
  PeerStatus PeerAccess(Device gpu, Device peer) const;

  // The GPU that a MIG device is a part of, and which part.
  Device GpuOfMig(Device mig) const;
  unsigned GpuInstance(Device mig) const;

  // From now on, NextEvent gives the GPU's Xid and ECC events, as far as it has such.
  void Subscribe(Device gpu);

  // Empty when none came in time. Needs an earlier Subscribe.
  std::optional<Event> NextEvent(unsigned timeout_ms) const;

 private:
  struct LibraryCloser {
    void operator()(void* handle) const;
  };

  template <typename... Arguments>
  int Try(const char* function, Arguments... arguments) const;
  template <typename... Arguments>
  void Call(const char* function, Arguments... arguments) const;
  template <typename Result, typename... Arguments>
  Result Ask(const char* function, Arguments... arguments) const;
  template <typename... Arguments>
  std::string AskText(const char* function, Arguments... arguments) const;
  void Check(const char* function, int code) const;

  std::unique_ptr<void, LibraryCloser> library_;
  void* event_set_ = nullptr;
};

// The UUIDs of the GPUs that `library` lists and this process may use, in NVML's order. Empty when
// the library is missing or finds no driver.
std::vector<std::string> NvmlGpuUuids(const char* library);

}  // namespace rankwatch
