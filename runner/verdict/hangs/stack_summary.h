#pragma once

#include <cstdint>
#include <string>
#include <unordered_map>

#include "runner/verdict/record/gang_record.h"

namespace rankwatch {

// A thread's stacks with what can be read from them. Reading takes long, and the threads of a
// thousand ranks have a few summaries between them.
struct StackSummary {
  const pb::Thread& stacks;
  std::string place;  // As in place.h, like the next two.
  std::string likeness;
  bool communicating = false;
  bool runs_pytest = false;
  bool lost = false;  // The record that held the stacks is damaged.
};

// The summaries of one gang's threads, whether those hold their stacks or only a key to them.
class StackSummaries {
 public:
  // For threads that hold their own stacks.
  StackSummaries() = default;
  // `gang` must outlive this.
  explicit StackSummaries(const GangRecord& gang);

  // A thread that holds its own stacks must outlive this too.
  const StackSummary& Of(const pb::Thread& thread);

  // Puts stacks in the place of keys. One whose record was damaged gives none.
  void Expand(pb::Process& process) const;

 private:
  const pb::Thread& StacksOf(const pb::Thread& thread) const;

  std::unordered_map<std::uint64_t, const pb::Thread*> stacks_;
  std::unordered_map<const pb::Thread*, StackSummary> summaries_;
};

}  // namespace rankwatch
