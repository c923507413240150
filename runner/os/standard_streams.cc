#include "runner/os/standard_streams.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <iostream>
#include <stdexcept>
#include <string_view>
#include <system_error>

#include "runner/os/fd.h"
#include "runner/os/signals.h"

namespace rankwatch {
namespace {

std::atomic<int> output_error = 0;  // The first errno.

class StandardOutputBuffer : public std::streambuf {
 public:
  StandardOutputBuffer() { setp(bytes_.begin(), bytes_.end()); }

 private:
  int overflow(int next) override {
    if (sync() != 0) return traits_type::eof();
    return next == traits_type::eof() ? 0 : sputc(static_cast<char>(next));
  }

  int sync() override {
    const std::string_view bytes(pbase(), pptr());
    setp(bytes_.begin(), bytes_.end());
    return WriteStandardOutput(bytes) ? 0 : -1;
  }

  std::array<char, 16384> bytes_;
};

// Never destroyed, since std::cout is flushed after all static objects are gone.
StandardOutputBuffer& OutputBuffer() {
  static auto* const kBuffer = new StandardOutputBuffer;
  return *kBuffer;
}

}  // namespace

void GuardStandardStreams() {
  // Reads and writes fail on such a descriptor as on a closed one.
  for (Fd fd; (fd = Fd::Open("/", O_PATH)) && fd.Get() <= STDERR_FILENO;) fd.Release();
  // Unlike ignoring or blocking, a handler ends with execve.
  for (const int number : {SIGPIPE, SIGXFSZ}) {
    if (!IgnoresSignal(number)) signal(number, [](int) {});
  }
  std::cout.rdbuf(&OutputBuffer());
}

bool WriteStandardOutput(std::string_view bytes) {
  while (!bytes.empty() && output_error == 0) {
    const ssize_t written = write(STDOUT_FILENO, bytes.data(), bytes.size());
    if (written >= 0) {
      bytes.remove_prefix(written);
    } else if (errno == EAGAIN) {  // Whoever shares the pipe may have made it non-blocking.
      pollfd request{STDOUT_FILENO, POLLOUT, 0};
      poll(&request, 1, -1);
    } else if (errno != EINTR) {
      output_error = errno;
    }
  }
  return output_error == 0;
}

bool IsStandardOutputBroken() {
  pollfd request{STDOUT_FILENO, 0, 0};
  if (output_error == 0 && poll(&request, 1, 0) == 1)
    output_error = request.revents & POLLNVAL ? EBADF : EPIPE;
  return output_error != 0;
}

void FlushStandardOutput() {
  std::cout.flush();
  const int error = output_error;
  if (error == 0) return;
  throw std::runtime_error("cannot write to stdout: " +
                           (error == EBADF   ? "it is closed"
                            : error == EPIPE ? "its reader has closed it (broken pipe)"
                                             : std::generic_category().message(error)));
}

}  // namespace rankwatch
