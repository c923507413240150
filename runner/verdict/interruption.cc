#include "runner/verdict/interruption.h"

#include <fmt/format.h>

#include "runner/text/phrases.h"
#include "runner/verdict/signature.h"

namespace rankwatch {

void ReportInterruption(const pb::Event& event, std::span<const pb::TestResult> running,
                        pb::Report& report) {
  pb::Finding& finding = *report.add_findings();
  if (event.has_agent_lost()) {
    const pb::AgentLost& lost = event.agent_lost();
    finding.set_cause(pb::Cause::lost_agent);
    finding.set_host(lost.host());
    finding.set_rank(lost.agent());
    finding.set_summary(fmt::format("agent {} on {} vanished", lost.agent(), lost.host()));
    finding.add_evidence("it had not answered for " + SecondsPhrase(lost.silent_s()));
  } else {
    const pb::RunInterrupted& interrupted = event.run_interrupted();
    const pb::Sender& sender = interrupted.sender();
    finding.set_cause(pb::Cause::launcher_kill);
    finding.set_host(interrupted.host());
    finding.set_signal(interrupted.signal());
    if (interrupted.has_sender()) *finding.mutable_sender() = sender;
    finding.set_summary(fmt::format(
        "the run was ended by {} from {}", interrupted.signal(),
        interrupted.has_sender() ? ProcessPhrase(sender.pid(), sender.command()) : "the terminal"));
  }
  finding.set_signature(SignatureOf(finding.cause(), ""));
  for (const pb::TestResult& test : running) finding.add_evidence("cut short: " + test.id());
  pb::Problem& problem = *report.add_problems();
  problem.set_summary(finding.summary());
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
