#include "runner/report/sections/gpu_memory_section.h"

#include <fmt/format.h>

#include <algorithm>

#include "runner/text/phrases.h"

namespace rankwatch {
namespace {

std::string GpuUseLine(const pb::GpuMemory& memory) {
  const pb::GpuMemory::Sample& last = memory.history().empty()
                                          ? pb::GpuMemory::Sample::default_instance()
                                          : *memory.history().rbegin();
  std::vector<std::string> parts;
  if (!memory.history().empty()) {
    const std::string total =
        memory.total_bytes() > 0 ? " of " + BytesPhrase(memory.total_bytes()) : "";
    parts.push_back(fmt::format("{}{} in use", BytesPhrase(last.device_bytes()), total));
    if (memory.pid() != 0) {
      parts.push_back(fmt::format("{} by pid {}", BytesPhrase(last.process_bytes()), memory.pid()));
    }
  } else if (memory.total_bytes() > 0) {
    parts.push_back(BytesPhrase(memory.total_bytes()) + " in all");
  }
  if (memory.peak_bytes() > 0) parts.push_back("peak " + BytesPhrase(memory.peak_bytes()));
  return fmt::format("GPU {}: {}", memory.index(), Joined(parts, ", "));
}

// The bars are shares of the device: # for the process, + for all others.
void AddGpuUseBars(const pb::GpuMemory& memory, std::int64_t moment_ns,
                   std::vector<std::string>& rows) {
  constexpr double kLongestBar = 40;
  std::uint64_t most = std::max<std::uint64_t>(memory.total_bytes(), 1);
  for (const auto& sample : memory.history()) {
    most = std::max({most, sample.device_bytes(), sample.process_bytes()});
  }
  const auto length = [&](std::uint64_t bytes) {
    return static_cast<size_t>(kLongestBar * static_cast<double>(bytes) /
                               static_cast<double>(most));
  };
  for (const auto& sample : memory.history()) {
    const std::uint64_t used = std::max(sample.device_bytes(), sample.process_bytes());
    std::string bar(length(sample.process_bytes()), '#');
    bar.resize(length(used), '+');
    rows.push_back(fmt::format("{:<20}{:>11}  {}", OffsetPhrase(sample.time_ns(), moment_ns),
                               BytesPhrase(used), bar));
  }
}

}  // namespace

Section GpuMemorySection(const pb::Finding& finding, Detail detail) {
  Section section{.label = "gpu memory", .title = "GPU memory", .brief_rows = 4};
  for (const pb::GpuMemory& memory : finding.gpu_memory()) {
    section.rows.push_back(GpuUseLine(memory));
    if (detail == Detail::kFull) AddGpuUseBars(memory, finding.time_ns(), section.rows);
  }
  return section;
}

}  // namespace rankwatch
