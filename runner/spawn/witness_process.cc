#include "runner/spawn/witness_process.h"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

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

void WitnessProcess::Start(const pb::WorkerSpec& spec) {
  pb::Order start;
  *start.mutable_start() = spec;
  Send(start);
}

void WitnessProcess::Send(const pb::Order& order) {
  channel_.QueueMessage(order);
  channel_.Flush();
}

std::vector<pb::Notice> WitnessProcess::Read() {
  std::vector<pb::Notice> notices;
  const Received received = channel_.Fill(false);
  while (const std::optional<std::string_view> message = channel_.TakeView()) {
    notices.push_back(NoticeOf(*message));
    ended_ = ended_ || notices.back().event().has_worker_ended();
  }
  // The witness of a transparent worker may stay on, for the sake of what that leaves behind.
  if (ended_ && !transparent_) child_->Wait();
  if (ended_ || received != Received::kEnd) return notices;
  ended_ = true;
  const WaitStatus status = child_->Wait();
  notices.emplace_back().mutable_event()->mutable_worker_ended()->set_error(
      status.Exited() ? fmt::format("rankwatch's witness exited with status {}", status.ExitCode())
                      : fmt::format("rankwatch's witness died of {}, and took its worker along",
                                    SignalName(status.FatalSignal())));
  return notices;
}

}  // namespace rankwatch
