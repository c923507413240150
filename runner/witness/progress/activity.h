#pragma once
#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "runner/witness/model/process_tree.h"
#include "runner/witness/output/output_tail.h"

namespace rankwatch {

// What the kernel's counters say that a tree has done between two readings. It stops no process.
class Activity {
 public:
  struct Reading {
    bool moved_data = false;       // More than polling and its log lines account for.
    bool children_worked = false;  // Some that have ended since used a processor.
    std::vector<ProcessRef> busy;  // These used a processor, to compute or to spin.
  };

  // The tree must have been sampled just now, and the output read.
  Reading Read(const std::vector<ProcessRef>& processes, OutputTail& tail, double elapsed_s);

 private:
  struct Counts {
    double cpu_s = 0;
    ProcStat stat;
    std::uint64_t read = 0;
    std::uint64_t written = 0;
    std::uint64_t stored = 0;  // Of those, for a disk.
    std::uint64_t peak_resident = 0;
    std::optional<std::uint64_t> sleeps;  // Of its main thread, if that was awake.
  };

  std::map<ProcessRef, Counts> counts_;
  std::uint64_t heard_ = 0;
  std::uint64_t last_logged_ = 0;
};

}  // namespace rankwatch
