#include "runner/verdict/collectives/absence.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "runner/verdict/collectives/mismatch.h"

namespace rankwatch {
namespace {

bool WaitsInTestOf(const Participant& participant, const Incident& incident) {
  if (!participant.current || participant.gone || !participant.MayWait()) return false;
  if (participant.IsNccl() && participant.membership->closed()) return false;
  const TestChain& tests = participant.steps.rbegin()->second.where->tests();
  return tests.empty() || incident.Tests().empty() || tests[0] == incident.Tests()[0];
}

Absence AbsenceOn(const Communicator& communicator, const Incident& incident) {
  Absence absence{.communicator = &communicator};
  std::uint64_t least = UINT64_MAX;
  for (const Participant& one : communicator.participants) {
    if (one.current) least = std::min(least, one.Position());
  }
  for (const Participant& one : communicator.participants) {
    if (one.current && one.Position() == least) absence.absent.push_back(&one);
    if (one.Position() > least && WaitsInTestOf(one, incident)) absence.waiting.push_back(&one);
  }
  return absence;
}

}  // namespace

std::string Absence::Phrase() const {
  const std::uint64_t position = absent.front()->Position() + 1;
  std::string missed = fmt::format("collective #{}", position);
  for (const Participant* one : waiting) {
    if (one->steps.contains(position))
      missed = CollectivePhrase(*one->steps.at(position).collective);
  }
  return fmt::format("{} never arrived at {}, which {} had issued on {}",
                     ParticipantsPhrase(absent), missed, ParticipantsPhrase(waiting),
                     communicator->Phrase());
}

std::vector<Absence> AbsencesOf(const std::vector<Communicator>& communicators,
                                const Incident& incident) {
  std::vector<Absence> absences;
  std::set<std::tuple<int, int, int>> waiters;
  for (const Communicator& communicator : communicators) {
    Absence absence = AbsenceOn(communicator, incident);
    if (absence.waiting.empty() || MismatchOf(communicator)) continue;
    for (const Participant* one : absence.waiting)
      waiters.emplace(one->worker, one->pid, one->rank);
    absences.push_back(std::move(absence));
  }
  for (Absence& absence : absences) {
    const auto held_up = std::ranges::stable_partition(absence.absent, [&](const Participant* one) {
      return !waiters.contains({one->worker, one->pid, one->rank});
    });
    absence.held_up = held_up.size() == absence.absent.size();
    if (!absence.held_up) absence.absent.erase(held_up.begin(), held_up.end());
  }
  std::ranges::stable_sort(absences, {}, &Absence::held_up);
  return absences;
}

}  // namespace rankwatch
