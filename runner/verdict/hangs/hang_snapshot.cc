#include "runner/verdict/hangs/hang_snapshot.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

#include "runner/stack/frames.h"
#include "runner/text/phrases.h"
#include "runner/verdict/causes/diagnosis.h"
#include "runner/verdict/causes/place.h"
#include "runner/verdict/collectives/communicators.h"
#include "runner/verdict/incidents/incident.h"

namespace rankwatch {
namespace {

bool ShowsStacks(const pb::Event& event) {
  return event.has_look() || (event.has_ending() && (FrameworkTimeoutRule(event.ending()) ||
                                                     FaulthandlerTimeoutRule(event.ending()) ||
                                                     AlarmRule(event.ending())));
}

std::string GroupPhrase(const std::vector<ThreadView>& members, bool are_ranks) {
  std::vector<int> ranks;
  std::set<const ProcessView*> processes;
  for (const ThreadView& seen : members) {
    ranks.push_back(seen.owner->rank);
    processes.insert(seen.owner);
  }
  const ThreadView& first = members.front();
  const std::string process = NamePhrase(first.owner->process);
  std::string who = RanksPhrase(ranks);
  if (!are_ranks && members.size() > 1) {
    who = fmt::format(
        "{} threads of {}", members.size(),
        processes.size() == 1 ? process : fmt::format("{} processes", processes.size()));
  } else if (!are_ranks && first.thread->is_task()) {
    who =
        fmt::format("asyncio task {} of pid {}", first.thread->name(), first.owner->process.pid());
  } else if (!are_ranks) {
    who = first.thread->tid() == first.owner->process.pid()
              ? process
              : fmt::format("thread {} ({}) of pid {}", first.thread->tid(), first.thread->name(),
                            first.owner->process.pid());
  }
  const std::string& place = first.summary->place;
  if (first.owner->process.whereabouts().phase() == pb::Phase::between_tests && are_ranks) {
    return who + " between tests";
  }
  return place.empty() ? who + " with no known stack" : who + " in " + place;
}

}  // namespace

std::string ThreadView::WaitsOn() const {
  pb::Thread waiting = *thread;
  *waiting.mutable_native_stack() = summary->stacks.native_stack();
  return WaitPhrase(owner->process, waiting);
}

ThreadView ProcessView::At(int index) const {
  return {this, &process.threads(index), summaries[index]};
}

HangSnapshot::HangSnapshot(const GangRecord& gang, std::int64_t time, std::int64_t since)
    : summaries_(gang), has_ranks_(gang.start.ranks() > 1) {
  std::map<int, const pb::Event*> nearest;
  for (const pb::Event& event :
       gang.evidence.WithSessionEnds({pb::Event::kLook, pb::Event::kPythonDump})) {
    if (event.has_python_dump())
      dumps_.emplace(std::pair(event.worker(), event.python_dump().pid()), &event.python_dump());
    if (event.time_ns() < since || !ShowsStacks(event)) continue;
    const pb::Event*& best = nearest[event.worker()];
    if (!best || std::abs(event.time_ns() - time) < std::abs(best->time_ns() - time)) best = &event;
  }
  for (const auto& [worker, event] : nearest) {
    const int rank = gang.Worker(worker).start.rank();
    for (const pb::Process& process : event->look().processes()) Add(worker, rank, process);
    outputs_[worker] =
        event->has_look() ? event->look().last_output() : event->ending().last_output();
    if (event->look().has_quiet_s() || event->ending().has_quiet_s()) {
      const double quiet_s = std::max(event->look().quiet_s(), event->ending().quiet_s());
      quiet_s_ = std::min(quiet_s_.value_or(quiet_s), quiet_s);
    }
    if (!event->has_ending()) continue;
    // The timer's thread is not part of the hang.
    const pb::Ending& ending = event->ending();
    Add(worker, rank, ending.process(), ending.tid() == ending.process().pid() ? 0 : ending.tid());
    for (const pb::Process& process : ending.survivors()) Add(worker, rank, process);
  }
  if (!processes_.empty()) AddRecordedRanks(gang);
  ListRankedProcesses();
}

HangSnapshot::HangSnapshot(const pb::Look& look) {
  for (const pb::Process& process : look.processes()) Add(0, 0, process);
  ListRankedProcesses();
}

void HangSnapshot::ListRankedProcesses() {
  for (const ProcessView& view : processes_) {
    if (view.process.has_rank()) ranked_.push_back(&view);
  }
}

void HangSnapshot::AddRecordedRanks(const GangRecord& gang) {
  std::map<std::pair<int, int>, std::set<int>> ranks;
  for (const Communicator& communicator : CommunicatorsOf(gang, nullptr)) {
    for (const Participant& one : communicator.participants)
      ranks[{one.worker, one.pid}].insert(one.rank);
  }
  for (ProcessView& view : processes_) {
    const std::set<int>& own = ranks[{view.worker, view.process.pid()}];
    if (own.size() == 1 && !view.process.has_rank() && !view.process.whereabouts().in_session() &&
        !view.process.ancestors().empty()) {
      view.process.set_rank(view.rank = *own.begin());
    }
  }
}

void HangSnapshot::Add(int worker, int rank, const pb::Process& process, int without_thread) {
  ProcessView& view = processes_.emplace_back(
      ProcessView{worker, process.has_rank() ? process.rank() : rank, process});
  by_worker_[worker].push_back(&view);
  auto& threads = *view.process.mutable_threads();
  if (without_thread != 0) {
    threads.erase(
        std::remove_if(threads.begin(), threads.end(),
                       [&](const pb::Thread& thread) { return thread.tid() == without_thread; }),
        threads.end());
  }
  for (auto [dump, end] = dumps_.equal_range({worker, process.pid()}); dump != end; ++dump) {
    summaries_.Expand(view.process);
    AddPythonStacks({dump->second->threads().begin(), dump->second->threads().end()}, view.process);
  }
  if (threads.empty()) threads.Add()->set_tid(process.pid());
  for (const pb::Thread& thread : threads) view.summaries.push_back(&summaries_.Of(thread));
}

const std::vector<const ProcessView*>& HangSnapshot::ProcessesOf(int worker) const {
  static const std::vector<const ProcessView*> kNone;
  const auto found = by_worker_.find(worker);
  return found == by_worker_.end() ? kNone : found->second;
}

const ProcessView* HangSnapshot::Find(int worker, int pid) const {
  for (const ProcessView* view : ProcessesOf(worker)) {
    if (view->process.pid() == pid) return view;
  }
  return nullptr;
}

pb::Process HangSnapshot::WithStacks(const ProcessView& view) const {
  pb::Process process = view.process;
  summaries_.Expand(process);
  return process;
}

const std::string& HangSnapshot::OutputOf(int worker) const {
  static const std::string kNone;
  const auto found = outputs_.find(worker);
  return found == outputs_.end() ? kNone : found->second;
}

std::optional<ThreadView> HangSnapshot::TestThread(int worker, int pid) const {
  const ProcessView* innermost = Find(worker, pid);
  for (const ProcessView* view : ProcessesOf(worker)) {
    const pb::Whereabouts& where = view->process.whereabouts();
    if (!where.in_session() || view->process.has_rank() ||
        std::ranges::count(view->process.ancestors(), pid) == 0) {
      continue;
    }
    if (!innermost || where.tests_size() > innermost->process.whereabouts().tests_size())
      innermost = view;
  }
  if (!innermost) return std::nullopt;
  return MainThread(*innermost);
}

ThreadView HangSnapshot::MainThread(const ProcessView& view) {
  const auto testing = std::ranges::find_if(view.summaries, &StackSummary::runs_pytest);
  if (testing != view.summaries.end()) return view.At(testing - view.summaries.begin());
  const auto& threads = view.process.threads();
  const auto main = std::ranges::find(threads, view.process.pid(), &pb::Thread::tid);
  return view.At(main == threads.end() ? 0 : main - threads.begin());
}

std::vector<pb::StackGroup> HangSnapshot::Merge(const std::optional<ThreadView>& blamed,
                                                const std::vector<ThreadView>& ranks) const {
  enum Order { kBlamed, kRanks, kMainThreads, kOthers };
  std::set<const pb::Thread*> of_ranks;
  for (const ThreadView& seen : ranks) of_ranks.insert(seen.thread);
  std::map<std::tuple<Order, std::string_view, std::string_view>, std::vector<ThreadView>> alike;
  for (const ProcessView& view : processes_) {
    const pb::Thread* main = MainThread(view).thread;
    for (int index = 0; index < view.process.threads_size(); ++index) {
      const ThreadView seen = view.At(index);
      const bool is_main = seen.thread == main;
      const bool is_rank = of_ranks.contains(seen.thread) || (is_main && view.process.has_rank());
      const Order order = is_rank ? kRanks : is_main ? kMainThreads : kOthers;
      alike[{order, seen.summary->likeness, view.process.stop_signal()}].push_back(seen);
    }
  }
  std::multimap<std::pair<Order, int>, pb::StackGroup> sorted;
  for (const auto& [key, members] : alike) {
    const Order order = std::get<Order>(key);
    const ThreadView& first = members.front();
    pb::StackGroup group;
    group.set_summary(GroupPhrase(members, order == kRanks));
    *group.mutable_native_stack() = first.summary->stacks.native_stack();
    *group.mutable_python_stack() = first.summary->stacks.python_stack();
    group.set_waits_on(first.WaitsOn());
    for (const ThreadView& seen : members) {
      pb::StackGroup::Member& member = *group.add_members();
      member.set_rank(seen.owner->rank);
      member.set_unranked(!has_ranks_ && !seen.owner->process.has_rank());
      member.set_pid(seen.owner->process.pid());
      member.set_tid(seen.thread->tid());
      if (blamed && blamed->thread == seen.thread) group.set_blamed(true);
    }
    sorted.emplace(std::pair(group.blamed() ? kBlamed : order, first.owner->rank),
                   std::move(group));
  }
  std::vector<pb::StackGroup> groups;
  groups.reserve(sorted.size());
  for (auto& [place, group] : sorted) groups.push_back(std::move(group));
  return groups;
}

}  // namespace rankwatch
