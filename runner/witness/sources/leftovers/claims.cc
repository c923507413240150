#include "runner/witness/sources/leftovers/claims.h"

#include <sys/stat.h>

#include <algorithm>

#include "runner/os/proc.h"
#include "runner/os/process/descriptors.h"

namespace rankwatch {

void Claims::Add(Claim claim) {
  constexpr size_t kMostKept = 65536;
  claim.number = ++last_number_;
  claim.time = MonotonicNow();
  Record(claims_.emplace_front(std::move(claim)));
  if (claims_.size() > kMostKept) claims_.pop_back();
}

std::vector<const Claims::Claim*> Claims::TakeForCleaning(bool all) {
  Review();
  std::vector<const Claim*> taken;
  const int done = std::exchange(cleaned_up_to_, last_number_);
  for (Claim& claim : claims_) {
    if (claim.number <= done) break;
    if (claim.leftover.cleaned() || (claim.process && RunsTests(*claim.process)) || IsGone(claim))
      continue;
    if (!all && !claim.fixtures.empty()) {
      cleaned_up_to_ = claim.number - 1;
      continue;
    }
    claim.leftover.set_cleaned(true);
    Record(claim);
    taken.push_back(&claim);
  }
  return taken;
}

void Claims::Record(const Claim& claim) {
  pb::Event event;
  pb::LeftBehind& left = *event.mutable_left_behind();
  left.set_number(claim.number);
  left.set_test(claim.origin.test);
  *left.mutable_leftover() = claim.leftover;
  *left.mutable_command() = claim.command;
  if (claim.is_told) agent_link_.Record(std::move(event));
}

void Claims::Review() {
  const Nanos now = MonotonicNow();
  const auto is_old = [&](const Claim& claim) { return now - claim.time >= kSecond; };
  WithdrawIfGone(std::ranges::find_if(claims_, is_old), [](const Claim& claim) {
    // Once the session is over, only a process's own exit tells that it was on its way.
    return claim.origin.session || (claim.leftover.kind() != pb::Leftover::thread &&
                                    claim.process && !RunsTests(*claim.process) &&
                                    !claim.process->killed && claim.process->received.empty());
  });
}

void Claims::ReviewUsersOf(const std::string& fixture) {
  WithdrawIfGone(claims_.end(),
                 [&](Claim& claim) { return std::erase(claim.fixtures, fixture) > 0; });
}

void Claims::Close(const Session& session) {
  Review();
  for (Claim& claim : claims_) {
    const bool is_ending = claim.process && !claim.process->sent.empty();
    if (claim.origin.session == &session && !is_ending) claim.origin.session = nullptr;
  }
}

bool Claims::IsGone(const Claim& claim) const {
  if (claim.leftover.cleaned()) return false;
  if (struct stat file{}; !claim.process)
    return lstat(claim.path.c_str(), &file) != 0 || file.st_ino != claim.inode;
  const pid_t pid = claim.process->pid;
  // What the test's own process holds goes with its death, which takes nothing back.
  if (claim.process->examined || tree_.Find(pid) != claim.process)
    return !RunsTests(*claim.process);
  if (claim.leftover.kind() == pb::Leftover::thread)
    return !ReadThreadStat(pid, claim.leftover.tid());
  return claim.leftover.kind() == pb::Leftover::port && !HoldsSocket(pid, claim.inode);
}

void Claims::WithdrawIfGone(std::list<Claim>::iterator end,
                            const std::function<bool(Claim&)>& is_due) {
  for (auto next = claims_.begin(); next != end;) {
    const auto claim = next++;
    if (!is_due(*claim) || !IsGone(*claim)) continue;
    pb::Event event;
    event.mutable_left_behind()->set_number(claim->number);
    event.mutable_left_behind()->set_withdrawn(true);
    if (claim->is_told) agent_link_.Record(std::move(event));
    claims_.erase(claim);
  }
}

}  // namespace rankwatch
