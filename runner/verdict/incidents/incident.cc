#include "runner/verdict/incidents/incident.h"

#include <fmt/format.h>

#include <algorithm>

#include "proto/causes.h"
#include "runner/stack/frames.h"
#include "runner/text/phrases.h"

namespace rankwatch {
namespace {

std::optional<Incident> DeathOf(const GangRecord& gang, int worker, std::int64_t time,
                                const pb::Ending& ending) {
  std::optional<Diagnosis> diagnosis = Diagnose(ending);
  if (!diagnosis) return std::nullopt;
  Incident incident{.time = ending.signal().time_ns() ? ending.signal().time_ns() : time,
                    .worker = worker,
                    .diagnosis = *std::move(diagnosis),
                    .process = ending.process(),
                    .tid = ending.tid(),
                    .ends_worker = EndsWorker(ending),
                    .ending = &ending,
                    .last_output = ending.last_output()};
  // The place of a process that interrupted itself is where it did so, not where it exited.
  if (const pb::Sender& sender = ending.handled_signal().sender();
      incident.diagnosis.cause == pb::Cause::killed && !ending.has_signal() &&
      sender.relation() == pb::Sender::SELF) {
    incident.process.clear_threads();
    pb::Thread& thread = *incident.process.add_threads();
    thread.set_tid(incident.tid);
    *thread.mutable_native_stack() = sender.native_stack();
    *thread.mutable_python_stack() = sender.python_stack();
  }
  PlaceInTest(gang, worker, incident.time, incident.process);
  incident.limit_s = ending.process().whereabouts().passed_limit_s();
  return incident;
}

std::optional<Incident> TimeLimitOf(const GangRecord& gang, const pb::Event& event) {
  Incident incident{
      .time = event.time_ns(), .worker = event.worker(), .diagnosis = {pb::Cause::hang}};
  pb::Whereabouts& where = *incident.process.mutable_whereabouts();
  if (event.has_time_limit_passed()) {
    const pb::TimeLimitPassed& limit = event.time_limit_passed();
    incident.ends_worker = true;
    incident.process.set_pid(limit.pid());
    where = limit.whereabouts();
    incident.limit_s = limit.limit_s();
    incident.stalled = limit.stalled();
    incident.diagnosis.predicate =
        (limit.stalled() ? "had made no progress for " : "passed the time limit of ") +
        SecondsPhrase(limit.limit_s());
  } else if (const pb::TestFailed& failure = event.test_failed(); failure.passed_limit_s() > 0) {
    incident.process.set_pid(failure.pid());
    incident.limit_s = failure.passed_limit_s();
    *where.mutable_tests() = failure.tests();
    where.set_phase(failure.phase());
    *incident.process.add_threads()->mutable_python_stack() = failure.python_stack();
    incident.diagnosis.predicate =
        "passed pytest-timeout's limit of " + SecondsPhrase(failure.passed_limit_s());
  } else if (event.has_peers_stuck()) {
    const auto stuck = std::ranges::find_if(
        gang.workers, [](const auto& worker) { return !worker.second.running.empty(); });
    if (stuck == gang.workers.end()) return std::nullopt;
    incident.ends_worker = true;
    incident.worker = stuck->first;
    incident.process.set_pid(stuck->second.start.pid());
    where.add_tests(*stuck->second.running.begin());
    incident.diagnosis = {pb::Cause::rank_failed, "was stuck in communication"};
  } else {
    return std::nullopt;
  }
  return incident;
}

// A process that signals its own group dies along with its victims, and it is they who matter.
void PutSendersAfterVictims(std::vector<Incident>& incidents) {
  for (const Incident& victim : incidents) {
    if (!victim.ending || victim.ending->signal().sender().relation() != pb::Sender::RELATIVE)
      continue;
    for (Incident& sender : incidents) {
      if (sender.worker == victim.worker &&
          sender.process.pid() == victim.ending->signal().sender().pid() &&
          sender.diagnosis.cause == pb::Cause::killed) {
        sender.time = std::max(sender.time, victim.time + 1);
      }
    }
  }
}

// A launcher signals a job's processes and its agents in no particular order.
void DropThoseOfTheCut(const GangRecord& gang, std::vector<Incident>& incidents) {
  constexpr std::int64_t kHeadStart = 3'000'000'000;
  const auto from_outside = [](const Incident& incident) {
    return incident.ending && IsFromOutside(*incident.ending);
  };
  // While the gang runs, an interruption may yet turn out to be the cause.
  std::int64_t cut = gang.cut_at.value_or(INT64_MAX);
  const std::int64_t window_start = gang.cut_at ? cut - kHeadStart : INT64_MAX;
  for (const Incident& incident : incidents) {
    const bool undecided = !gang.ended && incident.ends_worker;
    if (from_outside(incident) && (incident.time >= window_start || undecided))
      cut = std::min(cut, incident.time);
  }
  std::erase_if(incidents, [&](const Incident& incident) {
    return incident.time >= cut && IsReaction(incident);
  });
}

}  // namespace

std::vector<Incident> IncidentsOf(const GangRecord& gang, const Evidence::Events& events) {
  std::vector<Incident> incidents;
  const auto add = [&](std::optional<Incident> incident) {
    if (incident) incidents.push_back(*std::move(incident));
  };
  for (const pb::Event& event : events) {
    if (event.has_ending()) add(DeathOf(gang, event.worker(), event.time_ns(), event.ending()));
    if (event.look().reason() == pb::Look::BEFORE_TEARDOWN) {
      for (const pb::Ending& fault : event.look().unfinished_faults()) {
        add(DeathOf(gang, event.worker(), event.time_ns(), fault));
      }
    }
    add(TimeLimitOf(gang, event));
  }
  PutSendersAfterVictims(incidents);
  std::ranges::sort(incidents, {}, [](const Incident& incident) {
    return std::tuple(incident.time, incident.worker, incident.process.pid());
  });
  DropThoseOfTheCut(gang, incidents);
  return incidents;
}

void PlaceInTest(const GangRecord& gang, int worker, std::int64_t time, pb::Process& process) {
  const std::string test = gang.Worker(worker).start.wireup() ? gang.TestAt(time) : "";
  if (test.empty()) return;
  pb::Whereabouts& where = *process.mutable_whereabouts();
  TestChain tests;
  *tests.Add() = test;
  tests.MergeFrom(where.tests());
  *where.mutable_tests() = tests;
  where.set_phase(pb::Phase::call);
}

std::string NamePhrase(const pb::Process& process) {
  return ProcessPhrase(process.pid(), process.command(), process.label());
}

std::string EndPhrase(const pb::Ending& ending) {
  if (ending.has_exit_code()) return fmt::format("exited with status {}", ending.exit_code());
  return ending.has_fatal_signal() ? "was ended with " + ending.fatal_signal() : "ended";
}

bool IsReaction(const Incident& incident) {
  const Diagnosis& diagnosis = incident.diagnosis;
  if (diagnosis.cause == pb::Cause::unknown && diagnosis.mark == "SIGSEGV") return false;
  const CauseInfo::Provoked provoked = InfoOf(diagnosis.cause).provoked_by_peers;
  if (provoked == CauseInfo::Provoked::kInCommunication)
    return CommunicationEntry(incident.Thread().native_stack()).has_value();
  return provoked != CauseInfo::Provoked::kNever;
}

pb::Outcome::Value OutcomeAsRoot(const Incident& incident) {
  if (incident.outcome) return *incident.outcome;
  if (incident.diagnosis.cause == pb::Cause::rank_failed) return pb::Outcome::failed;
  return incident.IsHang() ? pb::Outcome::timed_out : pb::Outcome::crashed;
}

bool InSameTest(const pb::Whereabouts& one, const pb::Whereabouts& other) {
  if (one.tests().empty() || other.tests().empty())
    return one.tests().empty() == other.tests().empty() && one.phase() == other.phase();
  const auto [in_one, in_other] = std::ranges::mismatch(one.tests(), other.tests());
  return in_one == one.tests().end() || in_other == other.tests().end();
}

bool EndsWorker(const pb::Ending& ending) {
  return ending.process().whereabouts().role() == pb::Whereabouts::TEST_PROCESS && Diagnose(ending);
}

}  // namespace rankwatch
