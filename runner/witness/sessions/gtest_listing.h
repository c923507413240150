// How a GoogleTest binary is asked for its tests, and told which of them to run.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "proto/control.pb.h"
#include "runner/witness/model/invocation.h"

namespace rankwatch {

// Both add flags that name a file in `scratch`.
void AskForGtestListing(Invocation& invocation, const std::filesystem::path& scratch);
void SelectGtestTests(const pb::WorkerSpec& spec, Invocation& invocation,
                      const std::filesystem::path& scratch);

struct GtestListing {
  pb::TestsCollected tests;           // Those that fall to this worker's part.
  std::vector<std::string> disabled;  // Among them.
};

// What a listing invocation wrote. Empty when it wrote nothing that can be read. Throws when that
// is for want of room, and for a name too long to be followed in the output.
std::optional<GtestListing> ReadGtestListing(const Invocation& invocation,
                                             const std::filesystem::path& scratch);

}  // namespace rankwatch
