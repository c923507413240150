#include "runner/probe/gpus.h"

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <optional>
#include <sstream>
#include <utility>

#include "runner/probe/nvml.h"

namespace rankwatch {
namespace {

bool IsUuid(std::string_view item) { return item.starts_with("GPU-") || item.starts_with("MIG-"); }

// The device that one item of the list names. CUDA reads an index as strtoul does.
std::optional<std::string> DeviceName(const std::string& item) {
  std::string word;
  std::istringstream(item) >> word;
  if (IsUuid(word)) return word;
  if (word.starts_with('+')) word.erase(0, 1);
  unsigned index = 0;
  if (std::from_chars(word.data(), word.data() + word.size(), index).ec != std::errc{}) {
    return std::nullopt;
  }
  return std::to_string(index);
}

}  // namespace

std::vector<std::string> AllottedGpus() {
  const char* visible = std::getenv("CUDA_VISIBLE_DEVICES");
  return visible != nullptr ? ParseVisibleDevices(visible) : NvmlGpuUuids("libnvidia-ml.so.1");
}

std::vector<std::string> ParseVisibleDevices(std::string_view value) {
  std::vector<std::string> devices;
  std::istringstream items{std::string(value)};
  for (std::string item; std::getline(items, item, ',');) {
    std::optional<std::string> device = DeviceName(item);
    if (!device || (!devices.empty() && IsUuid(*device) != IsUuid(devices.front()))) break;
    if (std::ranges::find(devices, *device) != devices.end()) return {};
    devices.push_back(std::move(*device));
  }
  return devices;
}

}  // namespace rankwatch
