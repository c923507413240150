#include "runner/os/process/subprocess.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <thread>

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

#include "runner/os/fd.h"
#include "runner/os/proc.h"

namespace rankwatch {
namespace {

namespace process = boost::process::v2;

struct PassDescriptors {
  Subprocess::Descriptors wanted;

  // NOLINTNEXTLINE(readability-identifier-naming): Boost's name.
  process::error_code on_exec_setup(auto& launcher, const process::filesystem::path& /*program*/,
                                    const char* const*& /*arguments*/) const {
    // MPI_Init, for one, leaves its sockets open across exec.
    for (const int fd : open) {
      if (!wanted.keep_inherited && fd > STDERR_FILENO) fcntl(fd, F_SETFD, FD_CLOEXEC);
    }
    if (wanted.keep >= 0) fcntl(wanted.keep, F_SETFD, 0);
    if (wanted.output >= 0) {
      dup2(wanted.output, STDOUT_FILENO);
      PointAtNull(STDERR_FILENO);
    }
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

// All until the pipe is closed; empty if the deadline comes first.
std::optional<std::string> ReadUntil(int pipe, Nanos deadline) {
  std::string text;
  std::array<char, 16384> buffer;
  while (true) {
    pollfd request{pipe, POLLIN, 0};
    const auto left_ms = static_cast<int>((deadline - MonotonicNow()) / kMillisecond);
    if (left_ms <= 0 || TEMP_FAILURE_RETRY(poll(&request, 1, left_ms)) != 1) return std::nullopt;
    const ssize_t got = read(pipe, buffer.data(), buffer.size());
    if (got <= 0) return text;
    text.append(buffer.data(), got);
  }
}

}  // namespace

struct Subprocess::Child : process::process {
  using basic_process::basic_process;
};

Subprocess::Subprocess(const std::vector<std::string>& command, const Descriptors& descriptors)
    : child_(std::make_unique<Child>(Context(), command.front(),
                                     std::vector(command.begin() + 1, command.end()),
                                     PassDescriptors{descriptors})) {}

Subprocess::Subprocess(Subprocess&& other) noexcept = default;

Subprocess& Subprocess::operator=(Subprocess&& other) noexcept {
  child_.swap(other.child_);
  return *this;
}

Subprocess::~Subprocess() {
  if (child_) child_->detach();
}

pid_t Subprocess::Pid() const { return child_->id(); }

WaitStatus Subprocess::Wait() {
  process::error_code ignored;
  child_->wait(ignored);
  return WaitStatus(child_->native_exit_code());
}

std::optional<WaitStatus> Subprocess::WaitUntil(Nanos deadline) {
  for (process::error_code ignored; child_->running(ignored);) {
    if (MonotonicNow() >= deadline) {
      kill(child_->id(), SIGKILL);  // Boost's `terminate` would wait.
      return std::nullopt;
    }
    std::this_thread::sleep_for(std::chrono::microseconds(100));
  }
  return WaitStatus(child_->native_exit_code());
}

StartedCommand::StartedCommand(const std::vector<std::string>& command) {
  auto [reader, writer] = MakePipe();
  try {
    child_.emplace(command, Subprocess::Descriptors{.output = writer.Get()});
    output_ = std::move(reader);
  } catch (const std::runtime_error&) {
    return;
  }
}

std::optional<std::string> StartedCommand::AwaitOutput(Nanos patience) {
  if (!child_) return std::nullopt;
  const Nanos deadline = MonotonicNow() + patience;
  std::optional<std::string> output = ReadUntil(output_.Get(), deadline);
  const std::optional<WaitStatus> status = child_->WaitUntil(deadline);
  return status && status->Succeeded() ? std::move(output) : std::nullopt;
}

}  // namespace rankwatch
