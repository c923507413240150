#pragma once

#include <climits>
#include <map>
#include <ranges>
#include <string>
#include <unordered_map>

#include "proto/journal.pb.h"

namespace rankwatch {

// The tests of a gang, each once: the first worker's in the order in which it told of them, then
// those that only later workers have. Where ranks name a test differently, the first one counts.
class TestNames {
 public:
  void Add(int worker, const pb::TestName& name);

  // Of a test that may never get more of a name.
  void AddId(int worker, const std::string& id) { Place(worker, id); }

  auto begin() const { return std::views::values(by_worker_).begin(); }
  auto end() const { return std::views::values(by_worker_).end(); }
  bool Has(const std::string& id) const { return by_id_.contains(id); }
  bool empty() const { return by_worker_.empty(); }

 private:
  struct Known {
    std::multimap<int, pb::TestName>::iterator place;
    int named_by = INT_MAX;
  };

  Known& Place(int worker, const std::string& id);

  std::multimap<int, pb::TestName> by_worker_;
  std::unordered_map<std::string, Known> by_id_;
};

}  // namespace rankwatch
