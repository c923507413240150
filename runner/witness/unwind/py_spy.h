#pragma once

#include <google/protobuf/struct.pb.h>

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "proto/process.pb.h"
#include "runner/os/clock.h"

namespace rankwatch {

// Reads Python stacks from outside a process, which need not be able to run any more.
class PySpy {
 public:
  // The program that RANKWATCH_PY_SPY names; without that, the bundled one, then one on PATH.
  static std::optional<PySpy> Find();

  // Threads with Python stacks and thread pointers; `tid` is set where py-spy knows it. Empty when
  // it fails or takes longer than `patience`.
  std::vector<pb::Thread> DumpProcess(pid_t pid, Nanos patience) const;
  // The variables that hold whole numbers, in the outermost call of the function of `frame`.
  std::map<std::string, int> NumbersIn(pid_t pid, const pb::Frame& frame, Nanos patience) const;

  std::vector<pb::Thread> DumpCore(const std::filesystem::path& core) const;

 private:
  explicit PySpy(std::filesystem::path program) : program_(std::move(program)) {}

  google::protobuf::Value Dump(std::vector<std::string> target, Nanos patience) const;

  std::filesystem::path program_;
};

}  // namespace rankwatch
