#pragma once
#include <functional>
#include <list>
#include <string>
#include <vector>

#include "proto/journal.pb.h"
#include "runner/os/clock.h"
#include "runner/witness/model/agent_link.h"
#include "runner/witness/sources/leftovers/origin.h"

namespace rankwatch {

// The leftovers that have been recorded. One is taken back if it goes within a second, as a process
// does that was told to end, or if it goes with a fixture that its test used.
class Claims {
 public:
  struct Claim {
    pb::Leftover leftover;
    Origin origin;
    ProcessRef process;                 // That it is, or is part of. Null for a file.
    std::string path;                   // Of a file.
    std::uint64_t inode = 0;            // Of a file or a socket.
    std::vector<std::string> fixtures;  // Those of the test that may own it, and have not ended.
    google::protobuf::RepeatedPtrField<std::string> command;  // Of a process.
    bool is_told = true;  // A test may leave thousands of files.
    int number = 0;
    Nanos time = 0;
  };

  Claims(const ProcessTree& tree, AgentLink& agent_link) : tree_(tree), agent_link_(agent_link) {}

  void Add(Claim claim);

  // Takes back the young ones that are gone.
  void Review();
  // The same for those of any age whose test used the fixture.
  void ReviewUsersOf(const std::string& fixture);
  // What goes from now on is ended by the process's exit.
  void Close(const Session& session);

  // Marks as cleaned, and returns, the processes and files that are still there and that no fixture
  // may own; with `all`, those too.
  std::vector<const Claim*> TakeForCleaning(bool all);

  // The latest that `wanted` accepts; null for none.
  const Claim* Find(const auto& wanted) const {
    const auto found = std::ranges::find_if(claims_, wanted);
    return found == claims_.end() ? nullptr : &*found;
  }

 private:
  bool IsGone(const Claim& claim) const;
  void Record(const Claim& claim);
  void WithdrawIfGone(std::list<Claim>::iterator end, const std::function<bool(Claim&)>& is_due);

  const ProcessTree& tree_;
  AgentLink& agent_link_;
  std::list<Claim> claims_;  // Newest first, and bounded.
  int last_number_ = 0;
  int cleaned_up_to_ = 0;  // No claim up to this number waits to be cleaned.
};

}  // namespace rankwatch
