#include "runner/verdict/results/interruption.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <tuple>

#include "runner/text/phrases.h"
#include "runner/verdict/incidents/signature.h"
#include "runner/verdict/results/gang_results.h"

namespace rankwatch {
namespace {

// How long before an interruption a silence must begin to be told at all, and to be its cause.
constexpr double kLeadOfNoteS = 0.15;
constexpr double kLeadOfLossS = 0.7;

// mpirun kills a job 2 s after a rank's death. Where the coordinator lives to find an older
// silence, its own stall made that.
constexpr double kLongestUnseenDeathS = 2.2;

std::string AgentPhrase(const pb::AgentLost& agent) {
  return fmt::format("agent {}{}{}", agent.agent(), agent.host().empty() ? "" : " on ",
                     agent.host());
}

pb::Finding LossOf(const pb::AgentLost& lost) {
  pb::Finding finding;
  finding.set_cause(pb::Cause::lost_agent);
  finding.set_infrastructure_reason("a lost node");
  finding.set_host(lost.host());
  finding.set_rank(lost.agent());
  finding.set_summary(AgentPhrase(lost) + " vanished");
  finding.add_evidence("it had not answered for " + SecondsPhrase(lost.silent_s()));
  return finding;
}

pb::Finding KillOf(const pb::RunInterrupted& interrupted) {
  pb::Finding finding;
  const pb::Sender& sender = interrupted.sender();
  finding.set_cause(pb::Cause::launcher_kill);
  finding.set_unranked(true);
  finding.set_host(interrupted.host());
  finding.set_signal(interrupted.signal());
  if (interrupted.has_sender()) *finding.mutable_sender() = sender;
  if (interrupted.deadline_s() > 0) {
    finding.set_summary("the run was ended for its --deadline of " +
                        SecondsPhrase(interrupted.deadline_s()));
    return finding;
  }
  // A person at the terminal is no infrastructure.
  if (interrupted.has_sender()) finding.set_infrastructure_reason("a signal from outside the run");
  finding.set_summary(fmt::format(
      "the run was ended by {} from {}", interrupted.signal(),
      interrupted.has_sender() ? ProcessPhrase(sender.pid(), sender.command()) : "the terminal"));
  return finding;
}

void AddEndOfRun(pb::Finding finding, pb::Report& report) {
  finding.set_signature(SignatureOf(finding.cause(), ""));
  finding.set_infrastructure(!finding.infrastructure_reason().empty());
  for (pb::TestResult& test : *report.mutable_tests()) {
    if (!test.running() || test.message() != kCutShort) continue;
    test.set_infrastructure(finding.infrastructure());
    test.set_infrastructure_reason(finding.infrastructure_reason());
    finding.add_evidence("cut short: " + test.id() +
                         (test.stacks().empty() ? "" : ", with " + test.stacks(0).summary()));
    if (test.stacks().empty() || !finding.stacks().empty()) continue;
    *finding.mutable_stacks() = test.stacks();
    *finding.mutable_native_stack() = test.stacks(0).native_stack();
    *finding.mutable_python_stack() = test.stacks(0).python_stack();
    finding.set_last_output(test.output());
  }
  if (finding.severity() == pb::Severity::error)
    report.add_problems()->set_summary(finding.summary());
  *report.add_findings() = std::move(finding);
}

std::int64_t LastHeard(const pb::Event& silence) {
  return silence.time_ns() - static_cast<std::int64_t>(silence.agent_lost().silent_s() * 1e9);
}

// By host, until when the gang awaited a rank from there. One that never told its host is under "".
std::map<std::string_view, std::int64_t> AwaitedUntil(const GangRecord& gang) {
  std::map<std::string_view, std::int64_t> until;
  int known = 0;
  for (const auto& [number, worker] : gang.workers) {
    if (number < 1 || number > gang.start.ranks()) continue;
    ++known;
    std::int64_t& latest = until[worker.start.host()];
    latest = std::max(latest, worker.end ? worker.ended_at : INT64_MAX);
  }
  if (known < gang.start.ranks()) until[""] = INT64_MAX;
  return until;
}

}  // namespace

bool Precedes(const pb::Event& interruption, const pb::Event& other) {
  const auto order = [](const pb::Event& event) {
    const pb::RunInterrupted& told = event.run_interrupted();
    return std::tuple(event.time_ns(), !told.has_sender(), told.host(), told.SerializeAsString());
  };
  return order(interruption) < order(other);
}

std::optional<std::int64_t> CutOf(const GangRecord& gang,
                                  const std::optional<pb::Event>& interruption,
                                  std::span<const pb::Event> silences) {
  std::optional<std::int64_t> cut;
  if (interruption) cut = interruption->time_ns();
  if (silences.empty() || (!interruption && !gang.cut_short)) return cut;
  std::map<std::string_view, std::int64_t> awaited = AwaitedUntil(gang);
  for (const pb::Event& silence : silences) {
    if (silence.agent_lost().suspected() && silence.agent_lost().silent_s() > kLongestUnseenDeathS)
      continue;
    const std::int64_t until = std::max(awaited[silence.agent_lost().host()], awaited[""]);
    // A host may have other agents, whose gangs a loss leaves alone. But once the run is being
    // ended, any rank there may be the silent agent's.
    const bool run_is_ending = interruption && silence.time_ns() >= interruption->time_ns();
    const bool touches = until == INT64_MAX || (run_is_ending && until > LastHeard(silence));
    if (touches && silence.time_ns() >= gang.earliest)
      cut = std::min(cut.value_or(INT64_MAX), LastHeard(silence));
  }
  return cut;
}

void ReportInterruptions(const std::optional<pb::Event>& interruption,
                         std::span<const pb::Event> silences, bool made_up_for,
                         pb::Report& report) {
  std::map<int, std::string> notes;  // By agent.
  bool any_lost = false;
  for (const pb::Event& silence : silences) {
    const pb::AgentLost& agent = silence.agent_lost();
    const double lead_s =
        interruption ? Seconds(interruption->time_ns() - LastHeard(silence)) : agent.silent_s();
    if (IsGivenUp(agent) && lead_s >= kLeadOfLossS) {
      pb::Finding loss = LossOf(agent);
      if (made_up_for) loss.set_severity(pb::Severity::warning);
      AddEndOfRun(std::move(loss), report);
      any_lost = true;
    } else if (lead_s >= kLeadOfNoteS) {
      notes[agent.agent()] =
          fmt::format("{} had been silent for {}; mpirun ends a job when one rank dies",
                      AgentPhrase(agent), SecondsPhrase(lead_s));
    }
  }
  if (!interruption || any_lost) return;
  pb::Finding finding = KillOf(interruption->run_interrupted());
  for (const auto& [agent, note] : notes) finding.add_evidence(note);
  AddEndOfRun(std::move(finding), report);
}

bool WasProvoked(const pb::Event& interruption, const GangRecord& ranks, const pb::Report& report) {
  if (std::ranges::count(report.findings(), pb::Severity::error, &pb::Finding::severity) > 0)
    return true;
  const auto exited_before = [&](const auto& worker) {
    const WorkerRecord& rank = worker.second;
    return rank.end && rank.end->exit_code() != 0 && rank.ended_at <= interruption.time_ns();
  };
  return std::ranges::any_of(report.tests(), IsRed, &pb::TestResult::outcome) &&
         std::ranges::any_of(ranks.workers, exited_before);
}

std::optional<pb::Event> InterruptionIn(const pb::Event& event, const std::string& host) {
  const pb::Ending& ending = event.ending();
  const pb::Signal& signal = ending.has_signal() ? ending.signal() : ending.handled_signal();
  if (signal.sender().relation() != pb::Sender::LAUNCHER) return std::nullopt;
  pb::Event interruption;
  interruption.set_time_ns(signal.time_ns());
  interruption.mutable_run_interrupted()->set_signal(signal.name());
  interruption.mutable_run_interrupted()->set_host(host);
  *interruption.mutable_run_interrupted()->mutable_sender() = signal.sender();
  return interruption;
}

}  // namespace rankwatch
