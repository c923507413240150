#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "proto/worker.pb.h"

namespace rankwatch {

// The messages in what a process sends to its witness, each a line of JSON.
class MessageLines {
 public:
  // The plugin and the listener cut their texts and split their lists to stay below it.
  static constexpr size_t kLongest = 128 * 1024UL * 1024;

  // Calls `handle` for each message that `bytes` completes. The bytes may be anything.
  void Read(std::string_view bytes, const std::function<void(pb::WorkerMessage&)>& handle);

  // Whether a line has been passed over, as too long or as no message. Empty ones do not count.
  bool HasDropped() const { return has_dropped_; }

 private:
  void Extend(std::string_view piece);
  bool Parse(pb::WorkerMessage& message) const;

  std::string line_;
  bool too_long_ = false;
  bool has_dropped_ = false;
};

// `message` as such a line.
std::string MessageLine(const google::protobuf::Message& message);

}  // namespace rankwatch
