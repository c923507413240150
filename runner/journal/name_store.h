#pragma once
#include <map>
#include <string>

#include "proto/journal.pb.h"
#include "proto/string_table.h"

namespace rankwatch {

// Lets a journal hold the name of each test once, although every launch of a job collects them all.
class NameStore {
 public:
  // Takes out of a collection the tests that an earlier gang of the same job has told of.
  void Compact(pb::Event& event);

 private:
  using JobKey = std::pair<std::string, int>;
  struct Launch {
    JobKey job;
    StringTable ids;  // Those that it is the first to tell of.
  };

  std::map<int, Launch> launches_;  // By gang, while it runs.
  std::map<JobKey, StringTable> told_;
};

}  // namespace rankwatch
