#pragma once
#include <set>
#include <string>

#include "proto/control.pb.h"

namespace rankwatch {

struct OwnShare {
  std::set<std::string> left_out;  // The tests of other shards and jobs.
  std::string checksum;            // As in pb::TestsDivided. Empty with no shards.
};

// Of all the tests that a worker has collected.
OwnShare ShareOf(const pb::WorkerSpec& spec, const std::set<std::string>& ids);

}  // namespace rankwatch
