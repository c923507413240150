#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "proto/plan.pb.h"

namespace rankwatch {

// What the command line says. Each value beats the key of that name in every entry.
struct PlanOptions {
  std::optional<double> timeout_s;
  std::optional<double> startup_timeout_s;
  std::optional<double> stall_timeout_s;
  std::optional<int> ranks;
  std::optional<pb::Wireup::Value> wireup;
  std::optional<pb::Framework::Value> framework;
  std::optional<int> jobs;  // Also the plan's least number of slots.
  std::vector<std::filesystem::path> log_pattern_files;
  std::optional<int> retries;
  std::vector<std::string> retry_on;
  std::vector<std::string> infrastructure;  // These add to an entry's own.
  bool isolate = false;
  bool clean_leftovers = false;
  std::vector<std::filesystem::path> waiver_files;
  std::vector<std::string> platforms;
};

}  // namespace rankwatch
