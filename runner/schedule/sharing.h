#pragma once
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "proto/plan.pb.h"

namespace rankwatch {

// Divides an entry's tests among shards or jobs. Each machine works it out for itself, so the
// result depends on the arguments alone.
struct Sharing {
  const pb::Timings& timings;
  int parts = 1;
  std::vector<double> loads_s;  // What each part has to do beside; may be empty.
  std::function<bool(const std::string&)> runs = [](const std::string&) { return true; };
};

// The part of each of `ids`, which are sorted. With no timings they are dealt in turn. Otherwise
// the longest part is kept short, where each part pays once for each fixture that its tests use,
// and an unknown test counts as the known ones most like it.
std::vector<int> PartsOfTests(std::span<const std::string> ids, const Sharing& sharing);

}  // namespace rankwatch
