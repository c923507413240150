// What the driver reported of a gang's GPUs, before it is known what that explains.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "runner/stack/frames.h"
#include "runner/verdict/record/gang_record.h"

namespace rankwatch {

struct GpuFault {
  enum class Weight {
    kOwn,       // It struck the worker's processes.
    kDoubtful,  // So did this Xid, but it is not known to do harm, or to be of this test.
    kPossible,  // It may have been another job's, on a GPU that they share.
    kBenign,    // The hardware corrected it.
  };

  int worker = 0;
  std::int64_t time = 0;
  Weight weight = Weight::kOwn;
  std::vector<int> pids;     // That used the GPU; empty when they are not known.
  bool of_any_rank = false;  // Nor is the rank known: the worker's peers see the GPU too.
  pb::Whereabouts whereabouts;
  std::string predicate;  // "hit Xid 31 (a GPU memory page fault) on GPU 0".
  std::string mark;
  std::string kernel;
  Stack device_stack;
  bool is_dumped = false;  // A dump holds its exception.
  std::vector<std::string> evidence;
};

// The ranks that see a GPU of `worker`, its own among them.
std::vector<int> RanksOnGpusOf(const GangRecord& gang, int worker);

// Oldest first. The events and the core dump of one worker in one test are one fault.
std::vector<GpuFault> GpuFaultsOf(const GangRecord& gang);

// One that is lost, or has an error which only a reset cures.
struct BrokenGpu {
  std::string host;
  std::string uuid;
  int index = 0;
  std::string reason;
};
std::vector<BrokenGpu> BrokenGpusOf(const GangRecord& gang);

}  // namespace rankwatch
