#include "runner/witness/sources/gpu/gpu_reader.h"

#include <algorithm>
#include <cctype>
#include <utility>

#include "runner/text/utf8.h"

namespace rankwatch {
namespace {

// NVML's error code, or 0.
int Attempt(auto calls) {
  try {
    calls();
    return 0;
  } catch (const NvmlError& error) {
    return error.code();
  }
}

pb::GpuEvent& AddGpuEvent(pb::GpuReading& reading, pb::GpuEvent::Kind kind, const auto& watched) {
  pb::GpuEvent& event = *reading.add_events();
  event.set_kind(kind);
  event.set_gpu(watched.uuid);
  event.set_index(watched.index);
  return event;
}

}  // namespace

GpuReader::GpuReader(const std::optional<std::vector<std::string>>& visible) {
  std::vector<std::string> names = visible.value_or(std::vector<std::string>());
  for (unsigned index = 0, count = visible ? 0 : nvml_.Count(); index < count; ++index)
    names.push_back(std::to_string(index));
  for (const std::string& name : names) Attempt([&] { Add(name); });
}

pb::GpuReading GpuReader::Read(bool with_memory) {
  pb::GpuReading reading;
  reading.set_since_ns(last_read_);
  const Nanos now = MonotonicNow();
  const int code = Attempt([&] { ReadEvents(reading); });
  if (code == 0) last_read_ = now;
  const bool any_lost = code == NvmlError::kGpuIsLost;
  if (!with_memory && !any_lost && reading.events().empty()) return reading;
  for (Watched& watched : watched_) ReadMemory(watched, reading);
  return reading;
}

// CUDA takes the start of a UUID for the whole, and NVML does not.
Nvml::Device GpuReader::Find(const std::string& name) const {
  if (std::isdigit(static_cast<unsigned char>(name[0]))) return nvml_.ByIndex(std::stoul(name));
  std::optional<Nvml::Device> found;
  Attempt([&] { found = nvml_.ByUuid(name); });
  for (unsigned index = 0; !found && index < nvml_.Count(); ++index) {
    Attempt([&] {
      if (nvml_.Uuid(nvml_.ByIndex(index)).starts_with(name)) found = nvml_.ByIndex(index);
    });
  }
  return found ? *found : nvml_.ByUuid(name);
}

void GpuReader::Add(const std::string& name) {
  Watched watched{.device = Find(name)};
  const bool is_part = name.starts_with("MIG-");
  watched.gpu = is_part ? nvml_.GpuOfMig(watched.device) : watched.device;
  if (is_part) watched.instance = nvml_.GpuInstance(watched.device);
  watched.uuid = ValidText(nvml_.Uuid(watched.device));
  watched.index = nvml_.Index(watched.gpu);
  if (std::ranges::count(watched_, watched.gpu, &Watched::gpu) == 0)
    Attempt([&] { nvml_.Subscribe(watched.gpu); });
  watched_.push_back(watched);
}

void GpuReader::ReadEvents(pb::GpuReading& reading) const {
  constexpr int kMostAtOnce = 256;
  std::optional<Nvml::Event> event;
  for (int count = 0; count < kMostAtOnce && (event = nvml_.NextEvent(0)); ++count) {
    for (const Watched& watched : watched_) {
      const bool of_another_part =
          watched.instance && event->gpu_instance && watched.instance != event->gpu_instance;
      if (watched.gpu != event->device || of_another_part) continue;
      pb::GpuEvent& added =
          AddGpuEvent(reading,
                      event->type & Nvml::Event::kXid              ? pb::GpuEvent::xid
                      : event->type & Nvml::Event::kUncorrectedEcc ? pb::GpuEvent::uncorrected_ecc
                                                                   : pb::GpuEvent::corrected_ecc,
                      watched);
      added.set_xid_code(event->xid);
      added.set_shared(watched.instance && !event->gpu_instance);
    }
  }
}

void GpuReader::ReadMemory(Watched& watched, pb::GpuReading& reading) const {
  Nvml::Memory memory;
  std::vector<Nvml::Process> processes;
  const int code = Attempt([&] { memory = nvml_.MemoryOf(watched.device); });
  if (code == NvmlError::kGpuIsLost) {
    if (!std::exchange(watched.lost, true)) AddGpuEvent(reading, pb::GpuEvent::lost, watched);
    return;
  }
  Attempt([&] { processes = nvml_.ComputeProcesses(watched.device); });
  pb::GpuReading::Device& device = *reading.add_devices();
  device.set_uuid(watched.uuid);
  device.set_index(static_cast<int>(watched.index));
  device.set_total_bytes(memory.total);
  device.set_used_bytes(memory.used);
  Attempt([&] { device.set_reserved_bytes(nvml_.ReservedBytes(watched.device)); });
  for (const Nvml::Process& process : processes) {
    pb::GpuReading::User& user = *device.add_users();
    user.set_pid(static_cast<int>(process.pid));
    user.set_bytes(process.bytes.value_or(0));
  }
}

}  // namespace rankwatch
