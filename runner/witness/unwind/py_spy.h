#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "proto/process.pb.h"
#include "runner/os/clock.h"
#include "runner/os/process/subprocess.h"

namespace rankwatch {

// Reads Python stacks from outside a process, which need not be able to run any more.
class PySpy {
 public:
  // The program that RANKWATCH_PY_SPY names; without that, the bundled one, then one on PATH.
  static std::optional<PySpy> Find();

  struct Reading {
    StartedCommand command;
    std::string target;
  };

  // In two steps, so that the caller can do other work meanwhile. The threads have Python stacks
  // and thread pointers; `tid` is set where py-spy knows it. Empty when it fails or takes longer
  // than `patience`.
  Reading StartDump(pid_t pid) const;
  static std::vector<pb::Thread> AwaitThreads(Reading reading, Nanos patience);

  // The variables that hold whole numbers, in the outermost call of the function of `frame`.
  Reading StartVariables(pid_t pid) const;
  static std::map<std::string, int> AwaitNumbers(Reading reading, const pb::Frame& frame,
                                                 Nanos patience);

  std::vector<pb::Thread> DumpCore(const std::filesystem::path& core) const;

 private:
  explicit PySpy(std::filesystem::path program) : program_(std::move(program)) {}

  Reading Start(std::vector<std::string> target) const;

  std::filesystem::path program_;
};

}  // namespace rankwatch
