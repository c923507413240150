#include "runner/witness/trace/worker_terminal.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

namespace rankwatch {

WorkerTerminal::WorkerTerminal(bool transparent) {
  if (transparent) return;
  const Fd agents = Fd::Open("/dev/tty", O_RDONLY | O_NONBLOCK);
  winsize size{};
  if (ioctl(agents.Get(), TIOCGWINSZ, &size) != 0) {
    setpgid(0, 0);
    return;
  }
  setsid();
  Fd master = Fd::Open("/dev/ptmx", O_RDWR | O_NOCTTY | O_NONBLOCK);
  if (unlockpt(master.Get()) != 0) return;
  slave_ = Fd(ioctl(master.Get(), TIOCGPTPEER, O_RDWR | O_NOCTTY | O_CLOEXEC));
  if (ioctl(slave_.Get(), TIOCSCTTY, 0) != 0) return;
  ioctl(slave_.Get(), TIOCSWINSZ, &size);
  master_ = std::move(master);
}

void WorkerTerminal::GiveTo(pid_t group) const {
  if (master_) tcsetpgrp(slave_.Get(), group);
}

std::string WorkerTerminal::Read() const {
  std::string bytes(4096, '\0');
  bytes.resize(std::max<ssize_t>(read(master_.Get(), bytes.data(), bytes.size()), 0));
  return bytes;
}

}  // namespace rankwatch
