#include "runner/verdict/timeline/process_index.h"

#include <fmt/format.h>

#include <ranges>
#include <set>
#include <tuple>
#include <vector>

#include "runner/text/utf8.h"

namespace rankwatch {

ProcessIndex::ProcessIndex(const GangRecord& gang, const pb::Entry& entry, RunClock clock,
                           std::int64_t end_us)
    : clock_(clock), end_us_(end_us) {
  for (const auto& [number, worker] : gang.workers) {
    if (worker.start.wireup() || worker.start.pid() == 0) continue;
    Member& first = Enrol(worker.start, worker.start.pid());
    for (const std::string& word : entry.command()) first.relative.add_command(ValidText(word));
    first.relative.set_is_rank(true);
    first.last_seen_ns = worker.end ? worker.ended_at : INT64_MAX;
    if (worker.end) first.ended_ns = worker.ended_at;
  }
  for (const pb::Event& event : gang.evidence) {
    const pb::WorkerStarted& worker = gang.Worker(event.worker()).start;
    if (!worker.wireup()) NoteEvent(worker, event);
  }
}

ProcessIndex::Member& ProcessIndex::Enrol(const pb::WorkerStarted& worker, int pid) {
  const auto [place, is_new] = members_.try_emplace({worker.host(), pid});
  if (is_new) {
    place->second.relative.set_pid(pid);
    place->second.relative.set_host(worker.host());
    place->second.relative.set_rank(worker.rank());
  }
  return place->second;
}

ProcessIndex::Member& ProcessIndex::Note(const pb::WorkerStarted& worker,
                                         const pb::Process& process, std::int64_t seen_ns) {
  Member& member = Enrol(worker, process.pid());
  if (!process.command().empty()) *member.relative.mutable_command() = process.command();
  if (process.has_rank()) {
    member.relative.set_rank(process.rank());
    member.relative.set_is_rank(true);
    member.spawned_rank = !process.ancestors().empty();
  }
  member.started_ns = process.started_ns();
  member.last_seen_ns = std::max(member.last_seen_ns, seen_ns);
  Member* child = &member;
  for (const int ancestor : process.ancestors()) {
    child->parent = ancestor;
    child = &Enrol(worker, ancestor);
  }
  return member;
}

void ProcessIndex::NoteEvent(const pb::WorkerStarted& worker, const pb::Event& event) {
  const std::int64_t time = event.time_ns();
  for (const auto* processes :
       {&event.look().processes(), &event.leak().processes(), &event.ending().survivors()}) {
    for (const pb::Process& process : *processes) Note(worker, process, time);
  }
  for (const pb::Ending& fault : event.look().unfinished_faults())
    Note(worker, fault.process(), time);
  if (event.has_process_held()) Note(worker, event.process_held().ending().process(), time);
  if (!event.has_ending()) return;
  const pb::Ending& ending = event.ending();
  Member& member = Note(worker, ending.process(), time);
  member.ended_ns = time;
  if (ending.has_fatal_signal()) member.relative.set_fate("died of " + ending.fatal_signal());
  if (ending.has_exit_code())
    member.relative.set_fate(fmt::format("exited with status {}", ending.exit_code()));
}

std::int64_t ProcessIndex::EndOf(const Key& key) const {
  const auto found = members_.find(key);
  return found != members_.end() && found->second.ended_ns ? clock_.Since(*found->second.ended_ns)
                                                           : end_us_;
}

void ProcessIndex::AddSpawnedRanks(pb::Timeline::Gang& drawn) const {
  for (const auto& [key, member] : members_) {
    if (!member.spawned_rank) continue;
    pb::Timeline::Rank& rank = *drawn.add_ranks();
    rank.set_rank(member.relative.rank());
    rank.set_host(key.first);
    rank.set_start_us(std::max(drawn.start_us(), clock_.Since(member.started_ns)));
    rank.set_end_us(clock_.Since(member.last_seen_ns));
    rank.set_spawned(true);
  }
}

void ProcessIndex::AddTimes(const pb::Finding& finding, pb::Timeline::Setting& setting) const {
  const auto own = members_.find({finding.host(), finding.pid()});
  if (own != members_.end() && own->second.started_ns > 0)
    setting.set_process_start_us(clock_.Since(own->second.started_ns));
  for (const pb::Consequence& consequence : finding.consequences())
    setting.add_consequences_us(EndOf({consequence.host(), consequence.pid()}));
}

void ProcessIndex::AddTree(const pb::Finding& finding, pb::Timeline::Setting& setting) const {
  using Relative = pb::Timeline::Relative;
  constexpr int kMostRelatives = 40;
  const Key cause(finding.host(), finding.pid());
  const Key sender(finding.host(), finding.sender().pid());
  std::map<Key, const pb::Consequence*> consequences;
  for (const pb::Consequence& one : finding.consequences())
    consequences.emplace(Key(one.host(), one.pid()), &one);

  // Each process is placed once, so pids that came round again cannot make a ring.
  std::set<Key> placed;
  std::map<Key, std::vector<const Member*>> children;
  const auto place = [&](Key key) {
    while (key.second != 0 && members_.contains(key) && placed.insert(key).second) {
      const Member& member = members_.at(key);
      key.second = member.parent;
      children[member.parent == 0 ? Key() : key].push_back(&member);
    }
  };
  place(cause);
  const std::set<Key> lineage = placed;
  for (const auto& [key, member] : members_) {
    const bool alive =
        member.started_ns <= finding.time_ns() && finding.time_ns() <= member.last_seen_ns;
    if (alive || key == sender || consequences.contains(key)) place(key);
  }

  std::vector<std::pair<const Member*, int>> pending;  // With their depths, the next one last.
  const auto descend = [&](const Key& parent, int depth) {
    std::ranges::sort(children[parent], std::greater(), [&](const Member* member) {
      const Relative& relative = member->relative;
      return std::tuple(!lineage.contains({relative.host(), relative.pid()}), relative.rank(),
                        relative.pid());
    });
    for (const Member* child : children[parent]) pending.emplace_back(child, depth);
  };
  for (descend(Key(), 0); !pending.empty() && setting.tree_size() < kMostRelatives;) {
    const auto [member, depth] = pending.back();
    pending.pop_back();
    Relative& relative = *setting.add_tree() = member->relative;
    const Key key(relative.host(), relative.pid());
    relative.set_depth(depth);
    if (key == cause) {
      relative.set_part(Relative::cause);
      if (!finding.command().empty()) *relative.mutable_command() = finding.command();
    } else if (key == sender) {
      relative.set_part(Relative::sender);
      if (relative.command().empty()) *relative.mutable_command() = finding.sender().command();
    } else if (consequences.contains(key)) {
      relative.set_part(Relative::consequence);
      relative.set_fate(consequences.at(key)->summary());
    } else {
      relative.clear_fate();  // It may have come long after.
    }
    descend(key, depth + 1);
  }
  setting.set_left_out(std::ssize(placed) - setting.tree_size());
}

}  // namespace rankwatch
