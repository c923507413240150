#include "runner/report/blocks/core_block.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <vector>

#include "runner/report/text/stack_text.h"
#include "runner/report/text/wording.h"
#include "runner/text/phrases.h"

namespace rankwatch {
namespace {

std::string SignalText(const pb::CoreSummary& core) {
  std::string text = core.signal();
  if (!core.address().empty()) text += " at " + core.address();
  if (!core.address_meaning().empty()) text += ": " + core.address_meaning();
  return text;
}

std::vector<std::string> MemoryParts(const pb::Memory& memory) {
  std::vector<std::string> parts;
  const auto add = [&parts](std::string_view name, std::uint64_t bytes) {
    if (bytes > 0) parts.push_back(fmt::format("{} {}", name, BytesPhrase(bytes)));
  };
  add("resident", memory.resident_bytes());
  add("peak", memory.peak_resident_bytes());
  add("virtual", memory.virtual_bytes());
  return parts;
}

// A bar for each sample, by the age of the process.
std::string HistoryText(const pb::Memory& memory) {
  constexpr double kLongestBar = 40;
  std::uint64_t most = 1;
  for (const auto& sample : memory.history()) most = std::max(most, sample.resident_bytes());
  std::string text;
  for (const pb::MemorySample& sample : memory.history()) {
    const double share = static_cast<double>(sample.resident_bytes()) / static_cast<double>(most);
    const std::string bar(std::max<size_t>(1, static_cast<size_t>(share * kLongestBar)), '#');
    text += fmt::format("{:<12}{:>11}  {}\n", SecondsPhrase(sample.age_s()),
                        BytesPhrase(sample.resident_bytes()), bar);
  }
  return text;
}

std::string RegistersText(const pb::CoreSummary& core) {
  constexpr int kPerLine = 3;
  std::string text;
  for (int count = 0; const pb::Register& one : core.registers()) {
    text += fmt::format("{:<6} {:#018x}", one.name(), one.value());
    text += ++count % kPerLine == 0 ? "\n" : "   ";
  }
  return text;
}

void AddThreads(Block& block, const pb::CoreSummary& core, std::string_view shown_stacks) {
  struct Alike {
    std::vector<std::string> names;
    std::string stacks;
    bool blamed = false;
  };
  std::vector<Alike> groups;
  std::map<std::pair<bool, std::string>, size_t> positions;
  for (const pb::Thread& thread : core.threads()) {
    const bool blamed = thread.tid() == core.tid();
    const std::string stacks = StacksText(thread.native_stack(), thread.python_stack());
    const auto [position, is_new] = positions.try_emplace({blamed, stacks}, groups.size());
    if (is_new) groups.push_back({.stacks = stacks, .blamed = blamed});
    std::string name = std::to_string(thread.tid());
    if (!thread.name().empty()) name += " " + thread.name();
    groups[position->second].names.push_back(name);
  }
  std::ranges::stable_partition(groups, &Alike::blamed);
  for (const Alike& group : groups) {
    block.Title({group.names.size() == 1 ? "THREAD" : "THREADS", Tone::kQuiet},
                Joined(group.names, ", ") + (group.blamed ? " (blamed)" : ""));
    if (group.stacks.empty()) {
      block.Paragraph("no stack could be read");
    } else {
      block.Paragraph(group.stacks == shown_stacks ? kStacksAbove : group.stacks);
    }
  }
}

void AddModules(Block& block, const pb::CoreSummary& core) {
  if (core.modules().empty()) return;
  block.Title({"MODULES", Tone::kQuiet}, "with their build ids");
  for (const pb::Module& loaded : core.modules()) {
    const std::string id = loaded.build_id().empty() ? "none" : loaded.build_id();
    block.Paragraph(fmt::format("{:<40}  {}", id, loaded.path()));
  }
}

}  // namespace

void AddCore(Block& block, const pb::CoreSummary& core, std::string_view shown_stacks) {
  block.Title({"CORE", Tone::kQuiet}, ProcessPhrase(core.pid(), core.command()));
  block.Row("file", core.file());
  if (core.cause() != pb::Cause::unknown) block.Row("cause", pb::Cause::Value_Name(core.cause()));
  block.Row("signal", SignalText(core));
  for (const std::string& warning : core.warnings()) block.Row("warning", warning);
  block.List("memory", MemoryParts(core.memory()), ", ");
  block.Row("over time", HistoryText(core.memory()));
  block.Row("registers", RegistersText(core));
  AddThreads(block, core, shown_stacks);
  AddModules(block, core);
}

}  // namespace rankwatch
