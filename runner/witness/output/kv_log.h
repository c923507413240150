#pragma once

#include <deque>
#include <string_view>

#include "runner/witness/model/agent_link.h"
#include "runner/witness/model/process_tree.h"
#include "runner/witness/output/kv_scanner.h"

namespace rankwatch {

// Records the KV-cache lines of a worker's output within bounds: of a flood in one test, the first
// ones at once and the last ones later.
class KvLog {
 public:
  static constexpr size_t kMostAtOnce = 1000;
  static constexpr size_t kMostHeld = 64;

  KvLog(const pb::WorkerSpec& spec, AgentLink& agent_link)
      : agent_link_(agent_link), scanner_(spec.log_patterns()) {}

  void Hear(std::string_view lines, const TrackedProcess& speaker);

  // Records those that were held back, each with its own time.
  void Flush();

 private:
  AgentLink& agent_link_;
  KvScanner scanner_;
  google::protobuf::RepeatedPtrField<std::string> tests_;  // Those of the last line.
  size_t count_ = 0;                                       // Of the lines in them.
  std::deque<pb::Event> held_;
};

}  // namespace rankwatch
