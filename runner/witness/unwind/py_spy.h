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

  // Empty when py-spy fails or takes longer than its patience.
  struct Dump {
    // With Python stacks and thread pointers; `tid` is set where py-spy knows it.
    std::vector<pb::Thread> threads;
    // By function and file: the variables that hold whole numbers, in its outermost call.
    std::map<std::pair<std::string, std::string>, std::map<std::string, int>> numbers;
  };
  enum class Detail { kStacks, kNumbersToo };

  struct Reading {
    StartedCommand command;
    std::string target;
    Detail detail = Detail::kStacks;
  };

  // In two steps, so that the caller can do other work meanwhile.
  Reading Start(pid_t pid, Detail detail) const;
  static Dump Await(Reading reading, Nanos patience);

  Dump DumpProcess(pid_t pid, Detail detail, Nanos patience) const {
    return Await(Start(pid, detail), patience);
  }
  Dump DumpCore(const std::filesystem::path& core) const;

 private:
  explicit PySpy(std::filesystem::path program) : program_(std::move(program)) {}

  std::filesystem::path program_;
};

}  // namespace rankwatch
