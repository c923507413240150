#pragma once
#include <string>
#include <vector>

#include "proto/control.pb.h"
#include "runner/framework/job_tests.h"

namespace rankwatch {

// What pytest and unittest share.

// The module names of rankwatch's pytest plugin, and of what starts unittest.
inline constexpr const char* kPlugin = "rankwatch_pytest";
inline constexpr const char* kUnittestStarter = "rankwatch_unittest";

// As in Framework, for a worker that collects its tests and heeds a pb::Selection.
void SelectPendingInWorker(const JobTests& tests, pb::WorkerSpec& spec);
void SelectRetryInWorker(const JobTests& tests, const std::vector<std::string>& again,
                         pb::WorkerSpec& spec);

}  // namespace rankwatch
