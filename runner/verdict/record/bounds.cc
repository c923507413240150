#include "runner/verdict/record/bounds.h"

#include <algorithm>
#include <cmath>
#include <cstdint>

namespace rankwatch {
namespace {

std::int64_t BoundedTime(std::int64_t time_ns) {
  constexpr std::int64_t kYear2116 = std::int64_t{1} << 62;
  return std::clamp<std::int64_t>(time_ns, 0, kYear2116);
}

double BoundedSeconds(double seconds) {
  constexpr double kThirtyYears = 1e9;
  return std::isnan(seconds) ? 0 : std::clamp(seconds, 0.0, kThirtyYears);
}

int BoundedCount(int count) { return std::clamp(count, 0, 1'000'000'000); }

void BoundTimeOf(auto& timed) { timed.set_time_ns(BoundedTime(timed.time_ns())); }

void BoundTimesOf(auto* all) {
  for (auto& timed : *all) BoundTimeOf(timed);
}

void BoundProcess(pb::Process& process) {
  process.set_started_ns(BoundedTime(process.started_ns()));
  if (!process.has_memory()) return;
  for (pb::MemorySample& sample : *process.mutable_memory()->mutable_history())
    sample.set_age_s(BoundedSeconds(sample.age_s()));
}

void BoundEnding(pb::Ending& ending) {
  if (ending.has_process()) BoundProcess(*ending.mutable_process());
  if (ending.has_signal()) BoundTimeOf(*ending.mutable_signal());
  if (ending.has_handled_signal()) BoundTimeOf(*ending.mutable_handled_signal());
  std::ranges::for_each(*ending.mutable_survivors(), BoundProcess);
}

void BoundRecording(pb::Recording& recording) {
  BoundTimesOf(recording.mutable_collectives());
  BoundTimesOf(recording.mutable_marks());
  for (pb::Membership& membership : *recording.mutable_memberships()) {
    for (pb::Membership::Step& step : *membership.mutable_steps())
      BoundTimeOf(*step.mutable_collective());
  }
  if (!recording.has_kv()) return;
  BoundTimesOf(recording.mutable_kv()->mutable_events());
  BoundTimesOf(recording.mutable_kv()->mutable_pools());
  BoundTimesOf(recording.mutable_kv()->mutable_history());
}

}  // namespace

void BringIntoBounds(pb::Event& event) {
  BoundTimeOf(event);
  switch (event.kind_case()) {
    case pb::Event::kGangStarted:
      event.mutable_gang_started()->set_attempt(BoundedCount(event.gang_started().attempt()));
      return event.mutable_gang_started()->set_round(BoundedCount(event.gang_started().round()));
    case pb::Event::kAgentLost:
      return event.mutable_agent_lost()->set_silent_s(
          BoundedSeconds(event.agent_lost().silent_s()));
    case pb::Event::kTestFinished:
      return event.mutable_test_finished()->set_duration_s(
          BoundedSeconds(event.test_finished().duration_s()));
    case pb::Event::kTestsCollected:
      return event.mutable_tests_collected()->set_told_before(
          BoundedCount(event.tests_collected().told_before()));
    case pb::Event::kEnding:
      return BoundEnding(*event.mutable_ending());
    case pb::Event::kLook:
      std::ranges::for_each(*event.mutable_look()->mutable_processes(), BoundProcess);
      std::ranges::for_each(*event.mutable_look()->mutable_unfinished_faults(), BoundEnding);
      return;
    case pb::Event::kStandstill:
      return event.mutable_standstill()->set_quiet_s(BoundedSeconds(event.standstill().quiet_s()));
    case pb::Event::kTraceback:
      std::ranges::for_each(*event.mutable_traceback()->mutable_writers(), BoundProcess);
      return;
    case pb::Event::kRecording:
      return BoundRecording(*event.mutable_recording());
    case pb::Event::kGpuMemory:
      return BoundTimesOf(event.mutable_gpu_memory()->mutable_history());
    default:
      return;
  }
}

}  // namespace rankwatch
