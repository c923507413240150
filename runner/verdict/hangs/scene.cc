#include "runner/verdict/hangs/scene.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

#include "runner/stack/frames.h"
#include "runner/text/phrases.h"
#include "runner/verdict/collectives/communicators.h"
#include "runner/verdict/causes/diagnosis.h"
#include "runner/verdict/causes/place.h"

namespace rankwatch {
namespace {

bool ShowsStacks(const pb::Event& event) {
  return event.has_look() || (event.has_ending() &&
                              (FrameworkTimeoutRule(event.ending()) || AlarmRule(event.ending())));
}

std::string GroupPhrase(const std::vector<Spot>& members, bool are_ranks) {
  std::vector<int> ranks;
  std::set<const Figure*> processes;
  for (const Spot& spot : members) {
    ranks.push_back(spot.figure->rank);
    processes.insert(spot.figure);
  }
  const Spot& first = members.front();
  const std::string process =
      ProcessPhrase(first.figure->process.pid(), first.figure->process.command());
  std::string who = RanksPhrase(ranks);
  if (!are_ranks && members.size() > 1) {
    who = fmt::format("{} threads of {}", members.size(), processes.size() == 1 ? process : who);
  } else if (!are_ranks) {
    who = first.thread->tid() == first.figure->process.pid()
              ? process
              : fmt::format("thread {} ({}) of pid {}", first.thread->tid(), first.thread->name(),
                            first.figure->process.pid());
  }
  const std::string& place = first.pose->place;
  if (first.figure->process.whereabouts().phase() == pb::Phase::between_tests && are_ranks) {
    return who + " between tests";
  }
  return place.empty() ? who + " with no known stack" : who + " in " + place;
}

}  // namespace

Spot Figure::At(int index) const { return {this, &process.threads(index), poses[index]}; }

Scene::Scene(const GangRecord& gang, std::int64_t time, std::int64_t since) : poses_(gang) {
  std::map<int, const pb::Event*> nearest;
  for (const pb::Event& event : gang.evidence) {
    if (event.has_python_dump())
      dumps_.emplace(std::pair(event.worker(), event.python_dump().pid()), &event.python_dump());
    if (event.time_ns() < since || !ShowsStacks(event)) continue;
    const pb::Event*& best = nearest[event.worker()];
    if (!best || std::abs(event.time_ns() - time) < std::abs(best->time_ns() - time)) best = &event;
  }
  for (const auto& [worker, event] : nearest) {
    for (const pb::Process& process : event->look().processes()) Add(gang, worker, process);
    outputs_[worker] =
        event->has_look() ? event->look().last_output() : event->ending().last_output();
    if (!event->has_ending()) continue;
    // The timer's thread is not part of the hang.
    const pb::Ending& ending = event->ending();
    Add(gang, worker, ending.process(), ending.tid() == ending.process().pid() ? 0 : ending.tid());
    for (const pb::Process& process : ending.survivors()) Add(gang, worker, process);
  }
  if (!figures_.empty()) AddRecordedRanks(gang);
  for (const Figure& figure : figures_) {
    if (figure.process.has_rank()) ranked_.push_back(&figure);
  }
}

void Scene::AddRecordedRanks(const GangRecord& gang) {
  std::map<std::pair<int, int>, std::set<int>> ranks;
  for (const Communicator& communicator : CommunicatorsOf(gang, nullptr)) {
    for (const Participant& one : communicator.participants)
      ranks[{one.worker, one.pid}].insert(one.rank);
  }
  for (Figure& figure : figures_) {
    const std::set<int>& own = ranks[{figure.worker, figure.process.pid()}];
    if (own.size() == 1 && !figure.process.has_rank() &&
        !figure.process.whereabouts().in_session() && !figure.process.ancestors().empty()) {
      figure.process.set_rank(figure.rank = *own.begin());
    }
  }
}

void Scene::Add(const GangRecord& gang, int worker, const pb::Process& process,
                int without_thread) {
  Figure& figure = figures_.emplace_back(Figure{worker, gang.RankOf(worker, process), process});
  by_worker_[worker].push_back(&figure);
  auto& threads = *figure.process.mutable_threads();
  if (without_thread != 0) {
    threads.erase(
        std::remove_if(threads.begin(), threads.end(),
                       [&](const pb::Thread& thread) { return thread.tid() == without_thread; }),
        threads.end());
  }
  for (auto [dump, end] = dumps_.equal_range({worker, process.pid()}); dump != end; ++dump) {
    poses_.Expand(figure.process);
    AddPythonStacks({dump->second->threads().begin(), dump->second->threads().end()},
                    figure.process);
  }
  if (threads.empty()) threads.Add()->set_tid(process.pid());
  for (const pb::Thread& thread : threads) figure.poses.push_back(&poses_.Of(thread));
}

const std::vector<const Figure*>& Scene::FiguresOf(int worker) const {
  static const std::vector<const Figure*> kNone;
  const auto found = by_worker_.find(worker);
  return found == by_worker_.end() ? kNone : found->second;
}

const Figure* Scene::Find(int worker, int pid) const {
  for (const Figure* figure : FiguresOf(worker)) {
    if (figure->process.pid() == pid) return figure;
  }
  return nullptr;
}

pb::Process Scene::Portrait(const Figure& figure) const {
  pb::Process process = figure.process;
  poses_.Expand(process);
  return process;
}

const std::string& Scene::OutputOf(int worker) const {
  static const std::string kNone;
  const auto found = outputs_.find(worker);
  return found == outputs_.end() ? kNone : found->second;
}

std::optional<Spot> Scene::TestThread(int worker, int pid) const {
  const Figure* innermost = Find(worker, pid);
  for (const Figure* figure : FiguresOf(worker)) {
    const pb::Whereabouts& where = figure->process.whereabouts();
    if (!where.in_session() || figure->process.has_rank() ||
        std::ranges::count(figure->process.ancestors(), pid) == 0) {
      continue;
    }
    if (!innermost || where.tests_size() > innermost->process.whereabouts().tests_size())
      innermost = figure;
  }
  if (!innermost) return std::nullopt;
  return MainThread(*innermost);
}

Spot Scene::MainThread(const Figure& figure) {
  const auto testing = std::ranges::find_if(figure.poses, &Pose::runs_pytest);
  if (testing != figure.poses.end()) return figure.At(testing - figure.poses.begin());
  const auto& threads = figure.process.threads();
  const auto main = std::ranges::find(threads, figure.process.pid(), &pb::Thread::tid);
  return figure.At(main == threads.end() ? 0 : main - threads.begin());
}

std::vector<pb::StackGroup> Scene::Merge(const std::optional<Spot>& blamed,
                                         const std::vector<Spot>& ranks) const {
  enum Order { kBlamed, kRanks, kMainThreads, kOthers };
  std::set<const pb::Thread*> of_ranks;
  for (const Spot& spot : ranks) of_ranks.insert(spot.thread);
  std::map<std::tuple<Order, std::string_view, std::string_view>, std::vector<Spot>> alike;
  for (const Figure& figure : figures_) {
    const pb::Thread* main = MainThread(figure).thread;
    for (int index = 0; index < figure.process.threads_size(); ++index) {
      const Spot spot = figure.At(index);
      const bool is_main = spot.thread == main;
      const bool is_rank = of_ranks.contains(spot.thread) || (is_main && figure.process.has_rank());
      const Order order = is_rank ? kRanks : is_main ? kMainThreads : kOthers;
      alike[{order, spot.pose->likeness, figure.process.stop_signal()}].push_back(spot);
    }
  }
  std::multimap<std::pair<Order, int>, pb::StackGroup> sorted;
  for (const auto& [key, members] : alike) {
    const Order order = std::get<Order>(key);
    const Spot& first = members.front();
    pb::StackGroup group;
    group.set_summary(GroupPhrase(members, order == kRanks));
    *group.mutable_native_stack() = first.pose->stacks.native_stack();
    *group.mutable_python_stack() = first.pose->stacks.python_stack();
    pb::Thread waiting = *first.thread;
    *waiting.mutable_native_stack() = group.native_stack();
    group.set_waits_on(WaitPhrase(first.figure->process, waiting));
    for (const Spot& spot : members) {
      pb::StackGroup::Member& member = *group.add_members();
      member.set_rank(spot.figure->rank);
      member.set_pid(spot.figure->process.pid());
      member.set_tid(spot.thread->tid());
      if (blamed && blamed->thread == spot.thread) group.set_blamed(true);
    }
    sorted.emplace(std::pair(group.blamed() ? kBlamed : order, first.figure->rank),
                   std::move(group));
  }
  std::vector<pb::StackGroup> groups;
  groups.reserve(sorted.size());
  for (auto& [place, group] : sorted) groups.push_back(std::move(group));
  return groups;
}

}  // namespace rankwatch
