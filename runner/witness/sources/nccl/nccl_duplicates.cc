#include "runner/witness/sources/nccl/nccl_duplicates.h"

#include <utility>

#include "runner/witness/sources/nccl/nccl_memory.h"

namespace rankwatch {
namespace {

size_t HashOfLine(const NcclLine& line) { return std::hash<std::string>()(line.text); }

}  // namespace

void NcclDuplicates::ExpectInOutput(const NcclLine& line) { unprinted_.insert(HashOfLine(line)); }

void NcclDuplicates::ExpectCutInOutput(pid_t pid, std::string first_half) {
  processes_[pid].cut_half = std::move(first_half);
}

bool NcclDuplicates::IsNewInOutput(const NcclLine& line, int depth) {
  // An inner pytest repeats what it captured, in the output of the test around it.
  const bool is_echo = depths_.emplace(HashOfLine(line), depth).first->second > depth;
  if (unprinted_.extract(HashOfLine(line))) return false;
  const auto writer = processes_.find(line.pid);
  if (writer == processes_.end()) return !is_echo;
  std::string& half = writer->second.cut_half;
  if (half.empty() || !line.text.starts_with(half)) return !is_echo;
  half.clear();
  return false;
}

bool NcclDuplicates::IsNewInLog(const NcclLine& line) {
  constexpr size_t kMostRemembered = 256;
  Process& writer = processes_[line.pid];
  if (writer.logged.size() > kMostRemembered) writer.logged.clear();
  writer.logged.insert(line.message.substr(0, kNcclLastErrorSize));
  return std::exchange(writer.unlogged, "") != line.message;
}

bool NcclDuplicates::IsNewInMemory(pid_t pid, const std::string& message) {
  Process& process = processes_[pid];
  if (process.logged.contains(message)) return false;
  process.unlogged = message;
  return true;
}

void NcclDuplicates::Trim() {
  constexpr size_t kMostSeen = 4096;
  if (depths_.size() > kMostSeen) depths_.clear();
  if (unprinted_.size() > kMostSeen) unprinted_.clear();
}

}  // namespace rankwatch
