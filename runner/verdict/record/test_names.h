#pragma once
#include <climits>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "proto/journal.pb.h"
#include "proto/packed_messages.h"
#include "proto/string_table.h"

namespace rankwatch {

// The tests of a gang, each once: the first worker's in the order in which it told of them, then
// those that only later workers have. Where ranks name a test differently, the first one counts.
class TestNames {
 public:
  void Add(int worker, pb::TestName name);
  // Of a test that may never get more of a name.
  void AddId(int worker, const std::string& id) { Place(worker, id); }

  // They last until the next test is added.
  std::vector<std::string_view> Ids() const;
  // Without its id. Empty for a test that has no more of a name, or is not among these.
  pb::TestName NameOf(std::string_view id) const;
  bool Has(std::string_view id) const { return by_id_.Keys().contains(id); }
  bool empty() const { return by_id_.Keys().empty(); }

 private:
  struct Known {
    int worker = INT_MAX;  // The first that has it.
    int named_by = INT_MAX;
    std::uint32_t name = 0;  // An index of `names_`, once it is named.
  };

  Known& Place(int worker, const std::string& id);

  StringMap<Known> by_id_;
  // A test stays in a worker's list when an earlier worker tells of it too.
  std::map<int, std::vector<std::uint32_t>> by_worker_;
  PackedMessages<pb::TestName> names_;
};

}  // namespace rankwatch
