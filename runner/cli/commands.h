// The subcommands. Each returns the process's exit status, or throws: InputError for status 2,
// anything else for 3.
#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "proto/plan.pb.h"
#include "runner/plan/plan_options.h"

namespace rankwatch {

// What `run` and `exec` share.
struct WatchOptions {
  std::vector<std::string> command;  // What follows `--`.
  std::optional<std::filesystem::path> out;
  pb::Tier::Value witness = pb::Tier::automatic;
  PlanOptions plan;
};

struct RunOptions : WatchOptions {
  std::optional<std::filesystem::path> suite;
  std::optional<std::filesystem::path> resume;
  std::optional<std::filesystem::path> durations;
  std::optional<pb::Part> shard;
  std::uint64_t core_budget_bytes = 0;
  bool dry_run = false;
  bool json = false;
};

int RunCommand(const RunOptions& options);
int ExecCommand(const WatchOptions& options);
int ShowCommand(const std::filesystem::path& run, const std::string& test);
int ReportCommand(const std::filesystem::path& run);
int CoreCommand(const std::filesystem::path& file, bool json);

// Runs one of the commands that rankwatch starts itself, if `words` name one.
std::optional<int> InnerCommand(std::span<const std::string> words);

}  // namespace rankwatch
