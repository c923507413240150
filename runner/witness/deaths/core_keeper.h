#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

#include "proto/control.pb.h"

namespace rankwatch {

// Moves the core files of `--keep-cores` into the run folder, for as long as they fit the budget.
class CoreKeeper {
 public:
  explicit CoreKeeper(const pb::WorkerSpec& spec);

  bool Wanted() const { return budget_ > 0; }

  // Why the kernel's settings keep cores from being collected; empty if they do not.
  static std::string Obstacle();

  // Lets a process that is about to dump core write what is left of the budget.
  void Permit(pid_t pid) const;

  struct Kept {
    std::filesystem::path file;  // Empty when there is none, and `why_not` then says why.
    std::string why_not;
  };

  // For a process that has dumped core in `directory`, its working directory.
  Kept Collect(pid_t pid, const std::filesystem::path& directory) const;

 private:
  std::uint64_t Left() const;

  std::uint64_t budget_;
  std::filesystem::path folder_;
};

}  // namespace rankwatch
