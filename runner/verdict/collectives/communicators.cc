#include "runner/verdict/collectives/communicators.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

namespace rankwatch {
namespace {

using ProcessKey = std::pair<int, int>;  // Worker and pid.

// The first recording from this time on shows a process at the incident. A witness reads recorders
// just after it has recorded a death, and just before it records a failure.
std::int64_t MomentOf(const Incident& incident) {
  constexpr std::int64_t kHeadStart = 100'000'000;
  return incident.time - (incident.IsHang() ? kHeadStart : 0);
}

struct Recorded {
  std::map<std::uint64_t, Participant> participants;  // By handle, and so oldest first.
  bool current = false;
  bool ended = false;
};

void AddRecording(const pb::Event& event, Recorded& process) {
  const pb::Recording& recording = event.recording();
  process.ended = recording.ended();
  for (const pb::Membership& membership : recording.memberships()) {
    Participant& participant = process.participants[membership.handle()];
    participant.worker = event.worker();
    participant.pid = recording.pid();
    participant.membership = &membership;
    if (!participant.recording) participant.recording = &recording;
    for (const pb::Membership::Step& told : membership.steps()) {
      Participant::Step& step = participant.steps[told.collective().position()];
      step = {&told.collective(), told.digest(),
              step.where ? step.where : &recording.whereabouts()};
    }
  }
}

// The ranks that a launcher below a worker gave to its processes.
std::map<ProcessKey, int> LaunchersRanks(const GangRecord& gang) {
  std::map<ProcessKey, int> ranks;
  for (const pb::Event& event : gang.evidence) {
    const auto note = [&](const pb::Process& process) {
      if (process.has_rank()) ranks[{event.worker(), process.pid()}] = process.rank();
    };
    note(event.ending().process());
    std::ranges::for_each(event.ending().survivors(), note);
    std::ranges::for_each(event.look().processes(), note);
  }
  return ranks;
}

// Programs use an id again, in the same test or the next. NCCL's ids are random.
std::string KeyOf(const Participant& participant) {
  const pb::Membership& membership = *participant.membership;
  std::string key = fmt::format("{} {} {} {}", membership.source(), membership.communicator(),
                                membership.ranks(), membership.generation());
  if (participant.IsNccl()) return key;
  return fmt::format("{} {}", key, fmt::join(participant.recording->whereabouts().tests(), "\n"));
}

// Where each rank came several times, as when a test starts its ranks twice, the first of each
// belong together. If they came unequally often, nobody knows which do.
void AddRounds(const std::string& key, std::map<int, std::vector<Participant>>& by_rank,
               std::vector<Communicator>& communicators) {
  const size_t rounds = by_rank.begin()->second.size();
  for (auto& [rank, all] : by_rank) {
    if (all.size() != rounds) return;
    // A handle starts from the time at which its ring was made.
    std::ranges::sort(all, {}, [](const Participant& one) { return one.membership->handle(); });
  }
  for (size_t round = 0; round < rounds; ++round) {
    Communicator& communicator = communicators.emplace_back(fmt::format("{} {}", round, key));
    for (auto& [rank, all] : by_rank) {
      if (!all[round].membership->unordered())
        communicator.participants.push_back(std::move(all[round]));
    }
    if (communicator.participants.size() < 2) communicators.pop_back();
  }
}

// Each is named by the rank that its launcher or the gang gave it, if that tells them apart.
void NameRanks(const GangRecord& gang, const std::map<ProcessKey, int>& given,
               std::vector<Participant>& participants) {
  const auto tells_apart = [&](const auto& name) {
    std::set<int> names;
    for (Participant& participant : participants)
      names.insert(participant.rank = name(participant));
    return names.size() == participants.size();
  };
  const auto by_launcher = [&](const Participant& one) {
    const auto found = given.find({one.worker, one.pid});
    return found != given.end() ? found->second : gang.Worker(one.worker).start.rank();
  };
  const auto known = std::ranges::count_if(participants, [&](const Participant& one) {
    return given.contains({one.worker, one.pid}) || one.pid == gang.Worker(one.worker).start.pid();
  });
  if ((known == 0 || known == std::ssize(participants)) && tells_apart(by_launcher)) return;
  // Its rank in its widest communicator is most likely the one that its program knows it by.
  if (tells_apart([](const Participant& one) { return one.rank; })) return;
  tells_apart([](const Participant& one) { return one.membership->rank(); });
}

}  // namespace

pb::Process Participant::Process() const {
  pb::Process process;
  process.set_pid(pid);
  process.set_rank(rank);
  *process.mutable_command() = recording->command();
  return process;
}

google::protobuf::RepeatedPtrField<pb::Collective> Participant::CollectivesUpTo(
    std::uint64_t position) const {
  constexpr std::uint64_t kMostShown = 16;
  google::protobuf::RepeatedPtrField<pb::Collective> collectives;
  for (const auto& [at, step] : steps) {
    if (at > position || position - at >= kMostShown) continue;
    pb::Collective& collective = *collectives.Add() = *step.collective;
    collective.set_communicator(membership->communicator());
    collective.set_rank(membership->rank());
    collective.set_ranks(membership->ranks());
    collective.set_source(membership->source());
  }
  return collectives;
}

std::string Communicator::Phrase() const {
  const Participant& first = participants.front();
  const std::uint64_t id = first.membership->communicator();
  const int ranks = first.membership->ranks();
  return fmt::format("{}communicator {}{}", first.IsNccl() ? "NCCL " : "",
                     id < 10'000 ? std::to_string(id) : fmt::format("{:#x}", id),
                     ranks > 0 ? fmt::format(" of {} ranks", ranks) : "");
}

std::vector<Communicator> CommunicatorsOf(const GangRecord& gang, const Incident* incident) {
  const std::int64_t moment = incident ? MomentOf(*incident) : INT64_MAX;
  std::map<ProcessKey, Recorded> processes;
  for (const pb::Event& event : gang.evidence.OfKinds({pb::Event::kRecording})) {
    Recorded& process = processes[{event.worker(), event.recording().pid()}];
    if (process.current) continue;
    AddRecording(event, process);
    process.current = event.time_ns() >= moment;
  }
  if (processes.empty()) return {};

  std::map<std::string, std::map<int, std::vector<Participant>>> alike;
  std::map<ProcessKey, int> given = LaunchersRanks(gang);
  for (auto& [process_key, process] : processes) {
    const pb::Membership* widest = nullptr;
    for (const auto& [handle, participant] : process.participants) {
      if (!widest || participant.membership->ranks() > widest->ranks())
        widest = participant.membership;
    }
    for (auto& [handle, participant] : process.participants) {
      participant.rank = widest->rank();
      participant.gone = process.ended && !process.current;
      participant.current = process.current || process.ended;
      auto& all = alike[KeyOf(participant)][participant.membership->rank()];
      all.push_back(std::move(participant));
    }
  }
  std::vector<Communicator> communicators;
  for (auto& [key, by_rank] : alike) AddRounds(key, by_rank, communicators);
  for (Communicator& communicator : communicators)
    NameRanks(gang, given, communicator.participants);
  return communicators;
}

const pb::Recording* RecordingAt(const GangRecord& gang, const Incident& incident) {
  const pb::Recording* last = nullptr;
  for (const pb::Event& event : gang.evidence.OfKinds({pb::Event::kRecording})) {
    const pb::Recording& recording = event.recording();
    if (recording.summary() || event.worker() != incident.worker ||
        recording.pid() != incident.process.pid()) {
      continue;
    }
    if (event.time_ns() >= MomentOf(incident)) return &recording;
    last = recording.ended() ? &recording : nullptr;
  }
  return last;
}

}  // namespace rankwatch
