// The bounds on what can be planned. docs/how-it-works.md states them.
#pragma once

#include <cstddef>

namespace rankwatch {

inline constexpr size_t kMostFileBytes = size_t{2} << 20;
inline constexpr size_t kMostYamlDepth = 32;
// The memory that a file may take with its aliases expanded, and a plan with its defaults copied.
inline constexpr size_t kMostExpandedBytes = size_t{64} << 20;
inline constexpr size_t kMostLineBytes = 8192;  // A name, glob, regex or path.
// An argument, or a NAME=value. Linux starts no program with more where pages are 4 KiB.
inline constexpr size_t kMostWordBytes = (size_t{128} << 10) - 1;
inline constexpr size_t kMostEntries = 10'000;
inline constexpr size_t kMostOverrides = 10'000;
inline constexpr size_t kMostGlobs = 1000;  // In `keep_env`, `drop_env`, or a key of a condition.
inline constexpr size_t kMostRequiredItems = 64;
inline constexpr size_t kMostNamedFiles = 64;  // Under a suite's `waives`, or its `log_patterns`.
inline constexpr int kMostWaivers = 100'000;
inline constexpr int kMostLogPatterns = 256;
inline constexpr int kMostRegexInstructions = 10'000;
inline constexpr int kMostRanks = 4096;
inline constexpr int kMostJobs = 1024;
inline constexpr int kMostGpusPerRank = 1024;
inline constexpr int kMostEntryRetries = 100;
inline constexpr int kMostShards = 10'000;

}  // namespace rankwatch
