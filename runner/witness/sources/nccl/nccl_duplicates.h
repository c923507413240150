#pragma once

#include <sys/types.h>

#include <map>
#include <set>
#include <string>

#include "runner/witness/sources/nccl/nccl_line.h"

namespace rankwatch {

// One warning can reach the witness in several ways: through the pipe or the user's log, in NCCL's
// memory, in the worker's output, and there again when pytest repeats what it captured. This tells
// the first sighting from the others. Each IsNew takes note of what it is asked about.
class NcclDuplicates {
 public:
  // A line that has been read elsewhere, and may yet show in the output.
  void ExpectInOutput(const NcclLine& line);
  // The same for one that will show cut: only `first_half` of it is certain.
  void ExpectCutInOutput(pid_t pid, std::string first_half);

  // `depth` is the number of nested tests that were running.
  bool IsNewInOutput(const NcclLine& line, int depth);
  // For a line of any log, the output included.
  bool IsNewInLog(const NcclLine& line);
  bool IsNewInMemory(pid_t pid, const std::string& message);

  // A forked process has its parent's last warning in memory.
  void Inherit(pid_t child, pid_t parent) { processes_[child].logged = processes_[parent].logged; }
  void Forget(pid_t pid) { processes_.erase(pid); }

  // Call from time to time, to bound what is remembered.
  void Trim();

 private:
  struct Process {
    std::set<std::string> logged;
    std::string unlogged;  // The last message that came from memory alone.
    std::string cut_half;
  };

  std::map<pid_t, Process> processes_;
  // These two know a line by its hash.
  std::multiset<size_t> unprinted_;
  std::map<size_t, int> depths_;  // How deep in tests each was first heard.
};

}  // namespace rankwatch
