#pragma once

#include <climits>
#include <cstdint>
#include <deque>
#include <map>
#include <string_view>
#include <vector>

#include "proto/journal.pb.h"
#include "proto/string_table.h"

namespace rankwatch {

// The tests of a gang, each once: the first worker's in the order in which it told of them, then
// those that only later workers have. Where ranks name a test differently, the first one counts.
class TestNames {
 public:
  void Add(int worker, const pb::TestName& name);
  // Of a test that may never get more of a name. Returns its number in Table.
  size_t AddId(int worker, std::string_view id);

  // They last until the next test is added.
  std::vector<std::string_view> Ids() const;
  // The same in the order in which they came.
  const StringTable& Table() const { return by_id_.Keys(); }
  // Without its id. Empty for a test that has no more of a name, or is not among these.
  pb::TestName NameOf(std::string_view id) const;
  bool Has(std::string_view id) const { return Table().contains(id); }
  bool empty() const { return Table().empty(); }

 private:
  struct Known {
    int worker = INT_MAX;    // The first that has it.
    std::uint32_t name = 0;  // A position in `names_`, from 1. 0 is none.
  };
  // With numbers in `texts_`, since many tests share a class and a file.
  struct Name {
    int named_by = INT_MAX;
    std::uint32_t classname = 0;
    std::uint32_t file = 0;
    int line = 0;
    // The name is this text, and then so many bytes from the end of the id.
    std::uint32_t start = 0;
    std::uint32_t end_of_id = 0;
  };

  StringMap<Known> by_id_;
  // A test stays in a worker's list when an earlier worker tells of it too.
  std::map<int, std::vector<std::uint32_t>> by_worker_;
  std::deque<Name> names_;
  StringTable texts_;
};

}  // namespace rankwatch
