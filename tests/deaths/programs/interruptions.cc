// Healthy programs whose system calls a tracer interrupts. Each exits with 1 if a call did not end
// as it does with no tracer.
#include <fcntl.h>
#include <sys/epoll.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <fstream>
#include <functional>
#include <numeric>
#include <string>
#include <vector>

namespace {

void Expect(bool holds, const char* what) {
  if (holds) return;
  std::fprintf(stderr, "not so: %s\n", what);
  _exit(1);
}

// The parent reads or waits at one end, and a child acts at the other.
class Scene {
 public:
  Scene() { socketpair(AF_UNIX, SOCK_STREAM, 0, ends_.data()); }
  ~Scene() {
    close(Own());
    int status = 0;
    while (wait(&status) > 0) Expect(status == 0, "the children were content");
  }

  int Own() const { return ends_[0]; }
  int Other() const { return ends_[1]; }

  void Play(const std::function<void()>& part) const {
    if (fork() != 0) return;
    close(Own());
    part();
    _exit(0);
  }

  // For the parent.
  int Epoll(int timeout_ms) const {
    const int epoll = epoll_create1(0);
    epoll_event event = {.events = EPOLLIN, .data = {}};
    epoll_ctl(epoll, EPOLL_CTL_ADD, Own(), &event);
    return epoll_wait(epoll, &event, 1, timeout_ms);
  }

  // For the child.
  void Wake() const { Expect(write(Other(), "!", 1) == 1, "the parent still listens"); }

 private:
  std::array<int, 2> ends_{};
};

void AwaitSleepOfParent() {
  const std::string path = "/proc/" + std::to_string(getppid()) + "/stat";
  for (std::string stat; stat.find(") S ") == std::string::npos; usleep(1000)) {
    std::ifstream file(path);
    std::getline(file, stat);
  }
}

// Starts children, and returns what a sibling calls to have them exit while their parent sleeps.
std::function<void()> StartChildrenThatExitOnCue() {
  constexpr int kChildren = 5;
  std::array<int, 2> cue{};
  Expect(pipe(cue.data()) == 0, "there is a pipe");
  for (int count = 0; count < kChildren; ++count) {
    char byte = 0;
    if (fork() == 0) _exit(read(cue[0], &byte, 1) == 1 ? 0 : 1);
  }
  return [cue] {
    for (int count = 0; count < kChildren; ++count) {
      AwaitSleepOfParent();
      Expect(write(cue[1], "!", 1) == 1, "the cue was given");
      usleep(10'000);
    }
  };
}

void SignalSleepingParent(int signal) {
  AwaitSleepOfParent();
  kill(getppid(), signal);
  usleep(10'000);
}

void Handle(int signal, void (*handler)(int)) {
  struct sigaction action = {};
  action.sa_handler = handler;
  sigfillset(&action.sa_mask);
  sigaction(signal, &action, nullptr);
}

// Repeats `step` until a handler without SA_RESTART has run a hundred times.
void RepeatUnderHandledSignals(const std::function<void()>& step) {
  static volatile std::sig_atomic_t alarms = 0;
  Handle(SIGALRM, [](int) { alarms = alarms + 1; });
  step();  // A process that has no tracer gets one at this call.
  const itimerval often = {{0, 3000}, {0, 3000}};
  setitimer(ITIMER_REAL, &often, nullptr);
  while (alarms < 100) step();
  sigset_t blocked;
  sigprocmask(SIG_BLOCK, nullptr, &blocked);
  Expect(sigismember(&blocked, SIGALRM) == 0, "the signal mask is as it was");
}

void ExpectUndisturbed(const std::function<bool(const Scene&)>& call) {
  const auto end_children = StartChildrenThatExitOnCue();
  const Scene scene;
  scene.Play([&] {
    end_children();
    scene.Wake();
  });
  Expect(call(scene), "the call waited for its byte");
}

}  // namespace

extern "C" {

void EpollWhileChildrenExit() {
  ExpectUndisturbed([](const Scene& scene) { return scene.Epoll(-1) == 1; });
  ExpectUndisturbed([](const Scene& scene) { return scene.Epoll(1'000'000) == 1; });
}

void TimedReadWhileChildrenExit() {
  ExpectUndisturbed([](const Scene& scene) {
    const timeval limit = {.tv_sec = 1000, .tv_usec = 0};
    setsockopt(scene.Own(), SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit);
    char byte = 0;
    return read(scene.Own(), &byte, 1) == 1 && byte == '!';
  });
}

void WriteWhileChildrenExit() {
  std::vector<int> sent(1 << 18);
  std::iota(sent.begin(), sent.end(), 0);
  const auto size = static_cast<ssize_t>(sent.size() * sizeof(int));
  const auto end_children = StartChildrenThatExitOnCue();
  const Scene scene;
  scene.Play([&] {
    end_children();
    std::vector<int> got(sent.size());
    Expect(recv(scene.Other(), got.data(), size, MSG_WAITALL) == size && got == sent, "all came");
  });
  Expect(write(scene.Own(), sent.data(), size) == size, "the write was whole");
}

void EpollUnderIgnoredSignal() {
  const Scene scene;
  scene.Play([&] {
    SignalSleepingParent(SIGWINCH);
    scene.Wake();
  });
  Expect(scene.Epoll(-1) == 1, "the call waited for its byte");
}

// The ignored signal arrives just as the handler has returned to the end of the call.
void EpollUnderHandledSignal() {
  Handle(SIGUSR1, [](int) { raise(SIGCHLD); });
  const Scene scene;
  scene.Play([] { SignalSleepingParent(SIGUSR1); });
  Expect(scene.Epoll(-1) == -1 && errno == EINTR, "the handler ended the wait");
}

void EpollWhileDebuggerAttaches() {
  const Scene scene;
  scene.Play([&] {
    AwaitSleepOfParent();
    ptrace(PTRACE_SEIZE, getppid(), nullptr, nullptr);
    AwaitSleepOfParent();
    scene.Wake();
  });
  Expect(scene.Epoll(1'000'000) == 1, "the call waited for its byte");
}

void KillUnderHandledSignals() {
  std::signal(SIGUSR2, SIG_IGN);
  RepeatUnderHandledSignals([] { Expect(kill(getpid(), SIGUSR2) == 0, "kill succeeded"); });
}

void CreateAndBindUnderHandledSignals() {
  RepeatUnderHandledSignals([] {
    const sockaddr_un unnamed = {.sun_family = AF_UNIX, .sun_path = {}};
    const int made = open("made", O_CREAT | O_EXCL | O_WRONLY, 0600);
    Expect(made >= 0 && link("made", "linked") == 0, "the file was made, and only once");
    const int bound = socket(AF_UNIX, SOCK_STREAM, 0);
    Expect(bind(bound, reinterpret_cast<const sockaddr*>(&unnamed), sizeof(sa_family_t)) == 0,
           "bind succeeded");
    Expect(close(made) + close(bound) + unlink("made") + unlink("linked") == 0, "all is gone");
  });
}

}  // extern "C"
