#pragma once
#include <climits>
#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "proto/journal.pb.h"
#include "proto/packed_messages.h"

namespace rankwatch {

// The tests of a gang, each once: the first worker's in the order in which it told of them, then
// those that only later workers have. Where ranks name a test differently, the first one counts.
class TestNames {
 public:
  void Add(int worker, const pb::TestName& name);
  // Of a test that may never get more of a name.
  void AddId(int worker, const std::string& id) { Place(worker, id); }

  // They last as long as this does.
  std::vector<const std::string*> Ids() const;
  // Of one of those.
  pb::TestName NameOf(const std::string& id) const;
  bool Has(const std::string& id) const { return by_id_.contains(id); }
  bool empty() const { return by_id_.empty(); }

 private:
  struct Known {
    int worker = 0;  // The first that has it.
    int named_by = INT_MAX;
    size_t name = 0;  // An index of `names_`, once it is named.
  };
  using Index = std::unordered_map<std::string, Known>;

  Known& Place(int worker, const std::string& id);

  Index by_id_;
  // A test stays in a worker's list when an earlier worker tells of it too.
  std::map<int, std::vector<const Index::value_type*>> by_worker_;
  PackedMessages<pb::TestName> names_;
};

}  // namespace rankwatch
