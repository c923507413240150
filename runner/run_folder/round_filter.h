#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "proto/journal.pb.h"

namespace rankwatch {

// Holds back the events of a round of `stress` until it is known whether the round is kept. All
// other events pass at once.
class RoundFilter {
 public:
  explicit RoundFilter(std::function<void(const pb::Event&)> pass) : pass_(std::move(pass)) {}

  void Take(const pb::Event& event);

 private:
  struct Held {
    std::vector<int> gangs;
    std::vector<pb::Event> events;
  };

  std::function<void(const pb::Event&)> pass_;
  std::map<std::pair<std::string, int>, Held> rounds_;  // By entry and round.
  std::map<int, Held*> round_of_gang_;
};

}  // namespace rankwatch
