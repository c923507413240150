#include "runner/verdict/hangs/stack_summary.h"

#include <algorithm>

#include "runner/verdict/causes/place.h"

namespace rankwatch {

StackSummaries::StackSummaries(const GangRecord& gang) {
  for (const pb::Event& event : gang.evidence.OfKinds({pb::Event::kLook})) {
    for (const auto& [key, stacks] : event.look().new_stacks()) stacks_[key] = &stacks;
  }
}

const StackSummary& StackSummaries::Of(const pb::Thread& thread) {
  const pb::Thread& stacks = StacksOf(thread);
  if (const auto known = summaries_.find(&stacks); known != summaries_.end()) return known->second;
  const bool runs_pytest = std::ranges::any_of(stacks.python_stack(), [](const pb::Frame& frame) {
    return frame.file().find("/_pytest/runner.py") != std::string::npos;
  });
  StackSummary summary{stacks,
                       PlaceOf(stacks),
                       LikenessOf(stacks),
                       IsCommunicating(stacks),
                       runs_pytest,
                       thread.has_stacks_key() && &stacks == &thread};
  return summaries_.emplace(&stacks, std::move(summary)).first->second;
}

void StackSummaries::Expand(pb::Process& process) const {
  for (pb::Thread& thread : *process.mutable_threads()) {
    const pb::Thread& stacks = StacksOf(thread);
    *thread.mutable_native_stack() = stacks.native_stack();
    *thread.mutable_python_stack() = stacks.python_stack();
    thread.clear_stacks_key();
  }
}

const pb::Thread& StackSummaries::StacksOf(const pb::Thread& thread) const {
  const auto found = thread.has_stacks_key() ? stacks_.find(thread.stacks_key()) : stacks_.end();
  return found == stacks_.end() ? thread : *found->second;
}

}  // namespace rankwatch
