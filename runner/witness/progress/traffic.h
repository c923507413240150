#pragma once
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "runner/witness/model/process_tree.h"

namespace rankwatch {

// Communication and reading that show in no counter of a whole process. It stops no process, but
// costs too much to be read each second.
class Traffic {
 public:
  // Whether, since the last call, Gloo or MPI has run a collective, sockets have carried more than
  // polling does, or a file has been read further.
  bool HasFlowed(const std::vector<ProcessRef>& processes, double elapsed_s);

 private:
  struct Carried {
    std::uint64_t sent = 0;
    std::uint64_t received = 0;
  };
  struct Position {
    std::uint64_t offset = 0;
    std::uint64_t size = 0;
  };

  bool HasThreadWoken(const std::vector<ProcessRef>& processes);
  bool HasTcpFlowed(const std::vector<ProcessRef>& processes, double elapsed_s);
  bool HasMpiFlowed(const std::vector<ProcessRef>& processes);
  bool HasReadOn(const std::vector<ProcessRef>& processes);

  std::map<pid_t, double> cpu_s_;
  std::map<pid_t, std::uint64_t> sleeps_;                          // By thread.
  std::map<std::uint64_t, Carried> carried_;                       // By socket.
  std::map<std::string, size_t> segments_;                         // The hash of each of MPI's.
  std::map<std::pair<pid_t, std::uint64_t>, Position> positions_;  // By process and file.
};

}  // namespace rankwatch
