#include "runner/witness/trace/launch.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <system_error>

#include "runner/os/process/program.h"
#include "runner/os/signals.h"
#include "runner/os/unix_socket.h"
#include "runner/witness/trace/signal_filter.h"
#include "runner/witness/trace/tracer.h"

namespace rankwatch {
namespace {

constexpr std::string_view kTraced = "t";
constexpr std::string_view kPassive = "p";

// Sets a worker apart from its agent. It gets a process group, since tests signal their own, but no
// session, since they also call setpgrp.
void Separate(const pb::WorkerSpec& spec, bool traced, int output) {
  setpgid(0, 0);
  PointAtNull(STDIN_FILENO);
  dup2(output, STDOUT_FILENO);
  dup2(output, STDERR_FILENO);
  // A tracing witness raises the limit of just the process whose core it wants.
  rlimit cores{};
  getrlimit(RLIMIT_CORE, &cores);
  cores.rlim_cur = traced ? 0 : std::min<rlim_t>(spec.core_budget_bytes(), cores.rlim_max);
  setrlimit(RLIMIT_CORE, &cores);
  if (spec.cpus().empty()) return;
  cpu_set_t cpus;
  CPU_ZERO(&cpus);
  for (const int cpu : spec.cpus()) CPU_SET(cpu, &cpus);
  sched_setaffinity(0, sizeof cpus, &cpus);
}

[[noreturn]] void BecomeWorker(const pb::WorkerSpec& spec, Invocation& invocation, int witness,
                               int output) {
  std::string tier;
  if (Receive(witness, true, tier) != Received::kSome) _exit(127);
  if (!spec.transparent()) Separate(spec, tier == kTraced, output);
  // Without ptrace's EXITKILL this is all that ends the worker if its witness is killed.
  if (tier != kTraced) prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (OnlyAncestorsMayRead()) prctl(PR_SET_PTRACER, getppid());
  const Fd listener = tier == kTraced ? SignalFilter::Install() : Fd();
  SendAll(witness, "-", listener.Get());
  if (Receive(witness, true, tier) != Received::kSome) _exit(127);

  clearenv();
  for (const auto& [name, value] : invocation.environment) setenv(name.c_str(), value.c_str(), 1);
  SetBlockedSignals(std::vector(spec.blocked_signals().begin(), spec.blocked_signals().end()));
  std::string failed = "cannot enter " + spec.entry().directory();
  if (spec.transparent() || chdir(spec.entry().directory().c_str()) == 0) {
    failed = "cannot run " + invocation.command.front();
    execvp(invocation.command.front().c_str(), PointersTo(invocation.command).data());
  }
  SendAll(witness, fmt::format("{}: {}", failed, std::generic_category().message(errno)));
  _exit(127);
}

}  // namespace

void Launch::Release() const { SendAll(errors.Get(), "-"); }

std::string Launch::Error() const {
  std::string error;
  Receive(errors.Get(), false, error);
  return error;
}

Launch ForkWorker(const pb::WorkerSpec& spec, Invocation invocation,
                  const std::function<bool(pid_t)>& seize) {
  Launch launch;
  Fd worker_output;
  Fd worker_end;
  std::tie(launch.errors, worker_end) = MakeSocketPair();
  if (!spec.transparent()) {
    std::tie(launch.output, worker_output) = MakePipe();
    fcntl(launch.output.Get(), F_SETFL, O_NONBLOCK);
  }
  launch.pid = fork();
  if (launch.pid < 0) ThrowErrno("cannot start a process");
  if (launch.pid == 0) {
    launch.errors.Close();
    BecomeWorker(spec, invocation, worker_end.Get(), worker_output.Get());
  }
  worker_end.Close();

  if (spec.tier() != pb::Tier::passive) {
    launch.traced = seize(launch.pid);
    launch.trace_error = launch.traced ? 0 : errno;
    if (!launch.traced && spec.tier() == pb::Tier::trace) {
      ThrowErrno("--witness trace was asked for, but ptrace is refused here");
    }
  }
  SendAll(launch.errors.Get(), launch.traced ? kTraced : kPassive);
  std::string ready;
  std::vector<Fd> listener;
  Receive(launch.errors.Get(), true, ready, &listener);
  if (!listener.empty()) launch.filter = std::move(listener.front());
  return launch;
}

}  // namespace rankwatch
