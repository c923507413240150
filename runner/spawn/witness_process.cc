#include "runner/spawn/witness_process.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

// Boost 1.81's Process needs these settings, and the first two headers before its own.
#define BOOST_PROCESS_USE_STD_FS
#define BOOST_PROCESS_V2_SEPARATE_COMPILATION
// clang-format off
#include <boost/optional.hpp>
#include <boost/type_traits.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/process/v2/process.hpp>
#if __has_include(<boost/process/v2/src.hpp>)
#include <boost/process/v2/src.hpp>
#endif
// clang-format on

#include "runner/os/proc.h"
#include "runner/os/process/program.h"
#include "runner/os/signals.h"
#include "runner/os/process/wait_status.h"

namespace rankwatch {
namespace {

namespace process = boost::process::v2;

// Lets the witness have its end of the channel and, if `transparent`, all that the agent itself
// inherited. MPI_Init leaves its sockets open across exec.
struct PassDescriptors {
  int channel;
  bool transparent;

  // NOLINTNEXTLINE(readability-identifier-naming): Boost's name.
  process::error_code on_exec_setup(auto& launcher, const process::filesystem::path& /*program*/,
                                    const char* const*& /*arguments*/) const {
    for (const int fd : open) {
      if (!transparent && fd > STDERR_FILENO) fcntl(fd, F_SETFD, FD_CLOEXEC);
    }
    fcntl(channel, F_SETFD, 0);
    if constexpr (requires { launcher.fd_whitelist; }) {  // Boost 1.82 closes all others.
      launcher.fd_whitelist.insert(launcher.fd_whitelist.end(), open.begin(), open.end());
    }
    return {};
  }

  std::vector<int> open = NumberedEntries("/proc/self/fd");
};

boost::asio::io_context& Context() {
  static boost::asio::io_context context;
  return context;
}

// One that cannot be read may have told of a death, so it leaves the run incomplete.
pb::Notice NoticeOf(std::string_view message) {
  constexpr const char* kUnreadable = "rankwatch's witness sent a message that cannot be read";
  pb::Notice notice;
  if (notice.ParseFromArray(message.data(), static_cast<int>(message.size()))) return notice;
  pb::Notice stand_in;
  if (notice.event().has_worker_ended()) {
    stand_in.mutable_event()->mutable_worker_ended()->set_error(kUnreadable);
  } else {
    stand_in.mutable_event()->mutable_entry_dropped()->set_reason(kUnreadable);
  }
  return stand_in;
}

}  // namespace

class WitnessProcess::Child {
 public:
  // The command line names nothing of the worker, so a test's `pkill -f` spares the witness.
  Child(int channel, bool transparent)
      : process_(Context(), OwnProgram(),
                 std::vector<std::string>{"witness", std::to_string(channel)},
                 PassDescriptors{channel, transparent}) {}
  ~Child() { process_.detach(); }

  WaitStatus Wait() {
    process::error_code ignored;
    process_.wait(ignored);
    return WaitStatus(process_.native_exit_code());
  }

 private:
  process::process process_;
};

WitnessProcess::WitnessProcess(bool transparent) : transparent_(transparent) {
  auto [ours, theirs] = MakeSocketPair();
  child_ = std::make_unique<Child>(theirs.Get(), transparent_);
  channel_ = Channel(std::move(ours));
}

void WitnessProcess::Start(const pb::WorkerSpec& spec) {
  pb::Order start;
  *start.mutable_start() = spec;
  Send(start);
}

WitnessProcess::~WitnessProcess() = default;

void WitnessProcess::Send(const pb::Order& order) {
  channel_.QueueMessage(order);
  channel_.Flush();
}

std::vector<pb::Notice> WitnessProcess::Read() {
  std::vector<pb::Notice> notices;
  const Received received = channel_.Fill(false);
  while (const std::optional<std::string_view> message = channel_.TakeView()) {
    notices.push_back(NoticeOf(*message));
    ended_ = notices.back().event().has_worker_ended();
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
