#pragma once
#include <cstdint>
#include <map>
#include <vector>

#include "runner/witness/model/process_tree.h"

namespace rankwatch {

// Communication that shows in no counter of a whole process. It stops no process, but costs too
// much to be read each second.
class Traffic {
 public:
  // Whether, since the last call, Gloo has run a collective or TCP connections have carried more
  // than polling does.
  bool HasFlowed(const std::vector<ProcessRef>& processes, double elapsed_s);

 private:
  bool HasGlooWorked(const std::vector<ProcessRef>& processes);
  std::uint64_t TakeTcpBytes(const std::vector<ProcessRef>& processes);

  std::map<pid_t, double> cpu_s_;
  std::map<pid_t, std::uint64_t> gloo_sleeps_;      // By thread.
  std::map<std::uint64_t, std::uint64_t> carried_;  // By socket.
};

}  // namespace rankwatch
