#pragma once

#include <map>
#include <string>
#include <tuple>

#include "runner/witness/model/agent_link.h"

namespace rankwatch {

// Records NCCL's warnings within bounds: each at once the first time in a test, and later only how
// often it came again.
class NcclTally {
 public:
  explicit NcclTally(AgentLink& agent_link) : agent_link_(agent_link) {}

  void Add(pb::NcclWarning warning, const pb::Whereabouts& where);

  // Records the repeats since the last call.
  void Flush();

 private:
  struct Count {
    pb::Event event;
    int unrecorded = 0;
  };
  struct Test {
    // By pid, text and library.
    std::map<std::tuple<int, std::string, std::string>, Count> counts;
    Nanos last_time = 0;
  };

  AgentLink& agent_link_;
  std::map<std::string, Test> tests_;
};

}  // namespace rankwatch
