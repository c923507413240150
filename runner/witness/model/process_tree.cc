#include "runner/witness/model/process_tree.h"

#include <unistd.h>

#include <algorithm>
#include <ranges>
#include <utility>

#include "runner/os/proc.h"
#include "runner/stack/frames.h"
#include "runner/text/phrases.h"

namespace rankwatch {

void MemoryHistory::Add(double age_s, std::uint64_t resident_bytes) {
  constexpr size_t kMostSamples = 64;
  // The newest sample is always kept, in place of one that came too soon after its predecessor.
  const size_t size = samples_.size();
  if (size >= 2 && samples_[size - 1].first - samples_[size - 2].first < least_step_s_) {
    samples_.pop_back();
  }
  samples_.emplace_back(age_s, resident_bytes);
  if (samples_.size() <= kMostSamples) return;
  for (size_t index = 0; index <= kMostSamples / 2; ++index) samples_[index] = samples_[2 * index];
  samples_.resize((kMostSamples / 2) + 1);
  least_step_s_ = 2 * (age_s - samples_.front().first) / kMostSamples;
}

void MemoryHistory::Describe(pb::Memory& memory) const {
  for (const auto& [age_s, resident_bytes] : samples_) {
    pb::MemorySample& sample = *memory.add_history();
    sample.set_age_s(age_s);
    sample.set_resident_bytes(resident_bytes);
  }
}

bool TrackedProcess::DescendsFrom(pid_t ancestor) const {
  for (const TrackedProcess* above = parent.get(); above; above = above->parent.get()) {
    if (above->pid == ancestor) return true;
  }
  return false;
}

void TrackedProcess::FollowToEnd() {
  for (TrackedProcess* one = this; one && !one->first && one->sessions.empty();
       one = one->parent.get())
    one->end_matters = true;
}

bool TrackedProcess::IsPython() const { return IsPythonModule(BaseName(ReadLink(pid, "exe"))); }

std::shared_ptr<Session> TrackedProcess::EnclosingSession() const {
  for (const TrackedProcess* process = this; process; process = process->parent.get()) {
    if (!process->sessions.empty()) return process->sessions.back();
  }
  return nullptr;
}

pb::Whereabouts TrackedProcess::Whereabouts() const {
  pb::Whereabouts where;
  if (const std::shared_ptr<Session> session = EnclosingSession()) {
    *where.mutable_tests() = session->Tests();
    where.set_phase(session->CurrentPhase());
    if (!sessions.empty()) {
      where.set_passed_limit_s(session->PassedOwnLimit());
      where.set_interruption(session->interruption);
    }
  } else {
    where.set_phase(pb::Phase::startup);
  }
  for (const auto& session : sessions) {
    where.set_role(std::max(where.role(), session->inner ? pb::Whereabouts::INNER_TEST_PROCESS
                                                         : pb::Whereabouts::TEST_PROCESS));
    if (session->IsUnderWay()) where.set_in_session(true);
  }
  if (first && !plumbing) where.set_role(pb::Whereabouts::TEST_PROCESS);
  return where;
}

ProcessRef ProcessTree::Add(pid_t pid, ProcessRef parent) {
  auto process = std::make_shared<TrackedProcess>();
  process->pid = pid;
  process->first = !first_;
  process->parent = parent ? std::move(parent) : first_;
  process->started = clock_.Now();
  process->born_in = process->Whereabouts();
  if (const std::shared_ptr<Session> around = process->EnclosingSession())
    process->fixture_at_birth = around->starting_fixture;
  if (const TrackedProcess* above = process->parent.get()) {
    const Session* session = above->sessions.empty() ? nullptr : above->sessions.back().get();
    const bool is_own = session && !session->inner;
    process->fixture = is_own ? session->starting_fixture : above->fixture;
    if (!process->fixture.empty()) process->fixture_pid = is_own ? pid : above->fixture_pid;
  }
  if (!first_) first_ = process;
  living_[pid] = process;
  ++births_;
  return process;
}

void ProcessTree::Remove(pid_t pid) {
  living_.erase(pid);
  tied_to_parent_.erase(pid);
}

ProcessRef ProcessTree::Find(pid_t pid) const {
  const auto found = living_.find(pid);
  return found == living_.end() ? nullptr : found->second;
}

std::vector<ProcessRef> ProcessTree::All() const {
  std::vector<ProcessRef> all;
  all.reserve(living_.size());
  for (const auto& [pid, process] : living_) all.push_back(process);
  std::ranges::stable_sort(all, {}, &TrackedProcess::started);
  return all;
}

ProcessRef ProcessTree::Speaker() const {
  for (const auto& session : sessions_ | std::views::reverse) {
    const ProcessRef process = Find(session->pid);
    if (process && !session->test.empty()) return process;
  }
  return first_;
}

void ProcessTree::Sample() {
  constexpr size_t kLargeTree = 32;
  if (living_.size() > kLargeTree && ++samples_ % 2 == 0) return;
  for (const auto& [pid, process] : living_) {
    const double cpu_s = CpuSeconds(pid).value_or(process->cpu_s);
    // One that has not run has not changed.
    if (std::exchange(process->cpu_s, cpu_s) != cpu_s)
      process->stat = ReadStat(pid).value_or(process->stat);
    if (process->stat.resident_bytes > 0)
      process->memory.Add(ToSeconds(clock_.Now() - process->started), process->stat.resident_bytes);
  }
}

void ProcessTree::NoteParentDeathSignal(const ProcessRef& process, int signal) {
  process->parent_death_signal = signal;
  tied_to_parent_[process->pid] = process;
}

void ProcessTree::NoteThreadEnd(pid_t tid) {
  for (const auto& [pid, process] : tied_to_parent_) {
    if (process->parent_tid == tid) process->orphaned = clock_.Now();
  }
}

void ProcessTree::NoteGroupKill(pid_t group, const pb::Sender& sender) {
  std::erase_if(group_kills_,
                [&](const auto& kill) { return clock_.Now() - kill.second.time > 60 * kSecond; });
  group_kills_[group] = {sender, clock_.Now()};
}

std::optional<pb::Sender> ProcessTree::SenderOfSigkill(const TrackedProcess& process) const {
  if (const auto sent = process.sent.find(SIGKILL); sent != process.sent.end())
    return sent->second.sender;
  const auto kill = group_kills_.find(getpgid(process.pid));
  if (kill == group_kills_.end() || kill->second.time > process.started) return std::nullopt;
  return kill->second.sender;
}

}  // namespace rankwatch
