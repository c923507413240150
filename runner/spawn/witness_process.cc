#include "runner/spawn/witness_process.h"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include "runner/os/proc.h"
#include "runner/os/process/program.h"
#include "runner/os/signals.h"

namespace rankwatch {
namespace {

// One that cannot be read may have told of a death, so it leaves the run incomplete.
pb::Notice NoticeOf(std::string_view message) {
  constexpr const char* kUnreadable = "rankwatch's witness sent a message that cannot be read";
  pb::Notice notice;
  if (notice.ParseFromArray(message.data(), static_cast<int>(message.size()))) return notice;
  spdlog::warn("{}, of {} bytes", kUnreadable, message.size());
  pb::Notice stand_in;
  if (notice.event().has_worker_ended()) {
    stand_in.mutable_event()->mutable_worker_ended()->set_error(kUnreadable);
  } else {
    stand_in.mutable_event()->mutable_entry_dropped()->set_reason(kUnreadable);
  }
  return stand_in;
}

}  // namespace

// The command line names nothing of the worker, so a test's `pkill -f` spares the witness.
WitnessProcess::WitnessProcess(bool transparent) : transparent_(transparent) {
  auto [ours, theirs] = MakeSocketPair();
  child_.emplace(std::vector<std::string>{OwnProgram(), "witness", std::to_string(theirs.Get())},
                 Subprocess::Descriptors{.keep = theirs.Get(), .keep_inherited = transparent_});
  channel_ = Channel(std::move(ours));
}

void WitnessProcess::Start(pb::WorkerSpec spec) {
  pb::Order start;
  *start.mutable_start() = std::move(spec);
  Send(start);
}

void WitnessProcess::Send(const pb::Order& order) {
  channel_.QueueMessage(order);
  channel_.FlushSome();
}

void WitnessProcess::GiveUp(const std::string& why) {
  if (ended_ || exit_by_ || !given_up_.empty()) return;
  given_up_ = why;
  child_->WaitUntil(0);
}

// Stacks of a large tree, or the wait for a GPU's memory, can keep a sound witness busy for long.
void WitnessProcess::CheckSilence() {
  constexpr Nanos kPatienceWhenStopped = 10 * kSecond;
  constexpr Nanos kPatience = 120 * kSecond;
  const Nanos silence = clock_.Last() - last_heard_;
  if (silence < kPatienceWhenStopped) return;
  const bool is_stopped = ReadStat(child_->Pid()).value_or(ProcStat{}).state == 'T';
  if (!is_stopped && silence < kPatience) return;
  GiveUp(fmt::format("{} for {} s", is_stopped ? "was stopped and silent" : "was silent",
                     silence / kSecond));
}

std::vector<pb::Notice> WitnessProcess::Read() {
  std::vector<pb::Notice> notices;
  channel_.FlushSome();
  const Received received = channel_.Fill(false);
  if (const Nanos now = clock_.Now(); received == Received::kSome) last_heard_ = now;
  bool worker_ended = false;
  while (const std::optional<std::string_view> message = channel_.TakeView()) {
    if (message->empty()) continue;  // A heartbeat.
    notices.push_back(NoticeOf(*message));
    worker_ended = worker_ended || notices.back().event().has_worker_ended();
  }
  // The witness of a transparent worker may stay on, for the sake of what that leaves behind.
  if (worker_ended && (transparent_ || !given_up_.empty())) ended_ = true;
  if (worker_ended && !ended_) exit_by_ = MonotonicNow() + (10 * kSecond);
  if (exit_by_ && (received == Received::kEnd || MonotonicNow() >= *exit_by_)) {
    child_->WaitUntil(*exit_by_);
    ended_ = true;
  }
  if (ended_ || exit_by_ || received == Received::kSome) return notices;

  CheckSilence();
  ended_ = received == Received::kEnd || !given_up_.empty();
  if (!ended_) return notices;
  if (!given_up_.empty()) {
    notices.emplace_back().mutable_event()->mutable_worker_ended()->set_error(
        fmt::format("rankwatch's witness {}, and was killed with its worker", given_up_));
    return notices;
  }
  const WaitStatus status = child_->Wait();
  notices.emplace_back().mutable_event()->mutable_worker_ended()->set_error(
      status.Exited() ? fmt::format("rankwatch's witness exited with status {}", status.ExitCode())
                      : fmt::format("rankwatch's witness died of {}, and took its worker along",
                                    SignalName(status.FatalSignal())));
  return notices;
}

}  // namespace rankwatch
