// The subcommands. Each returns the process's exit status, or throws: InputError for status 2,
// anything else for 3.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "proto/plan.pb.h"
#include "runner/plan/suite/plan_options.h"

namespace rankwatch {

// What `run` and `exec` share.
struct WatchOptions {
  std::vector<std::string> command;  // What follows `--`.
  std::optional<std::filesystem::path> out;
  pb::Tier::Value witness = pb::Tier::automatic;
  PlanOptions plan;
  std::map<std::string, std::string> labels;
  bool cuda_dumps = false;
  bool watches_gpus = false;  // `run` always does.
};

struct RunOptions : WatchOptions {
  std::optional<std::filesystem::path> suite;
  std::optional<std::filesystem::path> resume;
  std::vector<std::filesystem::path> durations;
  std::optional<std::filesystem::path> history;
  std::optional<pb::Part> shard;
  std::uint64_t core_budget_bytes = 0;
  std::vector<std::filesystem::path> test_lists;
  std::vector<std::string> matches;
  std::vector<std::string> filters;
  std::optional<std::filesystem::path> rerun_failed;
  std::optional<pb::Stress> stress;
  std::vector<std::string> entries;  // If any, the names of the only ones to run.
  // These two are not part of the plan, so a resumed run may have others. 0 is no deadline.
  double deadline_s = 0;
  bool stream = false;
  bool run_waived = false;
  bool strict_requirements = false;
  bool fail_fast = false;
  bool debug = false;
  bool dry_run = false;
  bool json = false;
};

struct DoctorOptions {
  std::optional<std::filesystem::path> nccl;
  std::optional<std::filesystem::path> python;
  bool json = false;
};

struct PolluterOptions {
  std::filesystem::path run;
  std::string test;
  std::optional<int> jobs;
  bool json = false;
};

struct CompareOptions {
  std::vector<std::filesystem::path> runs;  // Without `bases`, the first is the baseline.
  std::vector<std::filesystem::path> bases;
  std::string rows;  // Of the matrix: the key of a label.
  std::string columns;
  bool markdown = false;
  bool json = false;
};

struct HistoryOptions {
  std::vector<std::filesystem::path> runs;
  std::optional<std::filesystem::path> html;
  bool json = false;
};

int RunCommand(const RunOptions& options);
int ExecCommand(const WatchOptions& options);
int ShowCommand(const std::filesystem::path& run, const std::string& test);
int ReportCommand(const std::filesystem::path& run, bool markdown);
int MergeCommand(const std::optional<std::filesystem::path>& out,
                 const std::vector<std::filesystem::path>& runs);
int HistoryCommand(const HistoryOptions& options);
int CoreCommand(const std::filesystem::path& file, bool json);
int DoctorCommand(const DoctorOptions& options);
int CompareCommand(const CompareOptions& options);
int PolluterCommand(const PolluterOptions& options);
int WaiversCommand(const std::vector<std::filesystem::path>& runs, bool json);

// Runs one of the commands that rankwatch starts itself, if `words` name one.
std::optional<int> InnerCommand(std::span<const std::string> words);

}  // namespace rankwatch
