#pragma once

#include <spdlog/fwd.h>

#include <filesystem>
#include <memory>
#include <string_view>

#include "proto/control.pb.h"
#include "runner/os/log.h"
#include "runner/secret/redactor.h"

namespace rankwatch {

// Writes rankwatch.log: what this process logs, and the lines of agents and witnesses, each without
// secrets. A line that cannot be written is lost, since the journal tells of a full disk.
class RunLog {
 public:
  // Appends to `file`. Throws when it cannot be made. `redactor` must outlive this.
  RunLog(const std::filesystem::path& file, const Redactor& redactor);

  // `origin` names who logged it.
  void Add(std::string_view origin, const pb::LogLine& line) const;

 private:
  const Redactor& redactor_;
  std::shared_ptr<spdlog::logger> file_;
  LogRoute route_;
};

}  // namespace rankwatch
