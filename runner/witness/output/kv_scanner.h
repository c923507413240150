#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "proto/journal.pb.h"

namespace re2 {
class RE2;
}

namespace rankwatch {

// Finds KV-cache allocations in log lines.
class KvScanner {
 public:
  explicit KvScanner(const google::protobuf::RepeatedPtrField<pb::LogPattern>& patterns);
  ~KvScanner();

  // One for each line that a pattern matches, the first pattern winning. No whereabouts are set.
  std::vector<pb::KvLine> Scan(std::string_view lines);

 private:
  std::vector<const pb::LogPattern*> patterns_;
  std::vector<std::unique_ptr<re2::RE2>> each_;  // Compiled at the first line.
};

}  // namespace rankwatch
