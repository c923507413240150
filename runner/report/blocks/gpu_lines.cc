#include "runner/report/blocks/gpu_lines.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <vector>

#include "runner/report/text/printable.h"
#include "runner/report/text/wording.h"
#include "runner/text/counted.h"
#include "runner/text/library_names.h"
#include "runner/text/phrases.h"

namespace rankwatch {
namespace {

using LoadedLibraries = google::protobuf::RepeatedPtrField<pb::Library>;

// The library that warned comes first.
std::string LibrariesText(const NcclWarnings& warnings, const LoadedLibraries& libraries,
                          bool only_nccl) {
  std::string text;
  std::set<std::pair<std::string_view, std::string_view>> told;
  const auto add = [&](const pb::Library& library) {
    if (library.path().empty() && library.version().empty()) return;
    if (!told.emplace(library.path(), library.version()).second) return;
    text += fmt::format("{} {}{}{}\n", library.name(),
                        library.version().empty() ? "of unknown version" : library.version(),
                        library.path().empty() ? "" : " at ", library.path());
  };
  for (const pb::NcclWarning& warning : warnings) add(warning.library());
  for (const pb::Library& library : libraries) {
    if (!only_nccl || library.name() == kNcclName) add(library);
  }
  return text;
}

void AddWarningsAndLibraries(Block& block, const NcclWarnings& warnings,
                             const LoadedLibraries& libraries, Detail detail, bool blames_gpu) {
  // The first warning is the cause, and later ones are its echoes.
  constexpr size_t kMostLines = 5;
  const bool full = detail == Detail::kFull;
  const std::string logged = NcclWarningsText(warnings);
  const std::string loaded = LibrariesText(warnings, libraries, !full && !blames_gpu);
  block.Row("nccl", full ? logged : FirstLines(logged, kMostLines));
  block.Row("loaded", full ? loaded : FirstLines(loaded, kMostLines));
}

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
  return fmt::format("GPU {}: {}\n", memory.index(), Joined(parts, ", "));
}

// The bars are shares of the device: # for the process, + for all others.
std::string GpuUseBars(const pb::GpuMemory& memory, std::int64_t moment_ns) {
  constexpr double kLongestBar = 40;
  std::uint64_t most = std::max<std::uint64_t>(memory.total_bytes(), 1);
  for (const auto& sample : memory.history()) {
    most = std::max({most, sample.device_bytes(), sample.process_bytes()});
  }
  const auto length = [&](std::uint64_t bytes) {
    return static_cast<size_t>(kLongestBar * static_cast<double>(bytes) /
                               static_cast<double>(most));
  };
  std::string text;
  for (const auto& sample : memory.history()) {
    const std::uint64_t used = std::max(sample.device_bytes(), sample.process_bytes());
    std::string bar(length(sample.process_bytes()), '#');
    bar.resize(length(used), '+');
    text += fmt::format("{:<20}{:>11}  {}\n", OffsetPhrase(sample.time_ns(), moment_ns),
                        BytesPhrase(used), bar);
  }
  return text;
}

}  // namespace

std::string NcclWarningsText(const NcclWarnings& warnings) {
  struct Logged {
    std::string_view text;
    std::vector<int> ranks;
    size_t times = 0;
  };
  std::vector<Logged> distinct;
  std::map<std::string_view, size_t> positions;
  for (const pb::NcclWarning& warning : warnings) {
    const auto [position, is_new] = positions.try_emplace(warning.text(), distinct.size());
    if (is_new) distinct.push_back({.text = warning.text()});
    distinct[position->second].ranks.push_back(warning.rank());
    distinct[position->second].times += 1 + warning.repeats();
  }
  std::string text;
  for (const Logged& logged : distinct) {
    const bool repeated = logged.times > logged.ranks.size();
    text += fmt::format("{}{}: {}\n", RanksPhrase(logged.ranks),
                        repeated ? ", " + Counted(logged.times, "time") : "",
                        PrintableLine(logged.text));
  }
  return text;
}

void AddNcclRows(Block& block, const pb::Finding& finding, Detail detail) {
  AddWarningsAndLibraries(block, finding.nccl_warnings(), finding.libraries(), detail,
                          finding.cause() == pb::Cause::gpu_fault);
}

void AddNcclRows(Block& block, const pb::TestResult& test, Detail detail) {
  AddWarningsAndLibraries(block, test.nccl_warnings(), test.libraries(), detail, false);
}

std::string GpuMemoryText(const pb::Finding& finding, Detail detail) {
  constexpr size_t kMostGpus = 4;
  std::string text;
  for (const pb::GpuMemory& memory : finding.gpu_memory()) {
    text += GpuUseLine(memory);
    if (detail == Detail::kFull) text += GpuUseBars(memory, finding.time_ns());
  }
  return detail == Detail::kFull ? text : FirstLines(text, kMostGpus);
}

}  // namespace rankwatch
