#include "runner/witness/worker_supervisor.h"

#include <spdlog/spdlog.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>

#include "runner/os/fd.h"
#include "runner/witness/model/cleanup_helpers.h"

namespace rankwatch {

void WorkerSupervisor::Run() {
  loop_.LaunchWorker();
  ForsakeInheritedDescriptors();
  unsetenv("DEBUGINFOD_URLS");  // Or libdw would ask the network while a process is held.

  while (GoesOn() && !MustTearDown()) {
    ReadOrders();
    if (GoesOn() && !MustTearDown()) loop_.Step();
  }
  const bool torn_down = !loop_.Router().FirstEnded();
  if (!torn_down && !spec_.wireup()) AwaitLeftovers();
  const bool lingers = spec_.transparent() && !MustTearDown();
  loop_.IgnoreOrders();
  if (!lingers) KillTree();
  loop_.RecordEnd(torn_down);
  if (lingers) Linger();
}

// The daemon of a gang's mpirun may detach itself from the shell that started it.
bool WorkerSupervisor::GoesOn() {
  return !loop_.Router().FirstEnded() || loop_.Router().HoldsForDebugger() ||
         (spec_.wireup() && !loop_.Childless());
}

void WorkerSupervisor::ReadOrders() {
  if (loop_.TakeOrdersWaiting() && agent_.Fill(false) == Received::kEnd) told_to_end_ = true;
  while (const std::optional<std::string_view> message = agent_.TakeView()) {
    pb::Order order;
    if (order.ParseFromArray(message->data(), static_cast<int>(message->size()))) {
      Obey(order);
    } else {
      spdlog::warn("an order cannot be read");
    }
  }
}

void WorkerSupervisor::Obey(const pb::Order& order) {
  const bool first_lives = !loop_.Router().FirstEnded();
  if (order.has_open_gate()) loop_.OpenGate();
  if (order.has_clock_offset_ns()) agent_link_.SetClockOffset(order.clock_offset_ns());
  if (order.has_tear_down()) told_to_end_ = true;
  if (order.has_look() && !loop_.IsFrozen() && (first_lives || spec_.wireup()))
    loop_.Look(order.look(), order.patience_s());
  if (order.has_end_if_stalled() && first_lives) loop_.EndIfStalled();
  if (order.has_forward_signal() && first_lives)
    loop_.ForwardSignal(order.forward_signal(), order.sender());
}

void WorkerSupervisor::AwaitLeftovers() {
  if (loop_.Router().FirstDied()) return;
  const Nanos deadline = MonotonicNow() + kSecond;
  for (loop_.Settle(); !loop_.Childless() && !MustTearDown(); loop_.Settle()) {
    if (MonotonicNow() >= deadline) {
      loop_.Scan();
      return loop_.Router().Snapshotter().RecordLeaks(spec_.transparent());
    }
    loop_.Step(std::max<Nanos>(deadline - MonotonicNow(), 0));
    ReadOrders();
  }
}

void WorkerSupervisor::TakeLastPythonStacks() {
  TreeSnapshotter& snapshotter = loop_.Router().Snapshotter();
  for (const ProcessRef& process : snapshotter.StopForPythonDumps()) {
    TreeSnapshotter::AskForPythonDump(*process);
    const Nanos deadline = MonotonicNow() + (2 * kSecond);
    while (loop_.Tree().Find(process->pid) && MonotonicNow() < deadline)
      loop_.Step(10 * kMillisecond);
    loop_.DrainAll();
    snapshotter.RecordPythonDump(*process);
  }
}

void WorkerSupervisor::KillTree() {
  loop_.Router().StopRecording();
  loop_.Thaw();
  if (const size_t left = loop_.Tree().All().size(); left > 0)
    spdlog::info("processes to kill: {}", left);
  TakeLastPythonStacks();
  // PyTorch's helper ends 2 s after its last user.
  const Nanos end_of_cleanup = MonotonicNow() + (3 * kSecond);
  // A process that sleeps in a driver may never die, and must not hold up the run.
  const Nanos deadline = MonotonicNow() + (10 * kSecond);
  while (MonotonicNow() <= deadline) {
    for (const ProcessRef& process : loop_.Tree().All()) {
      if (MonotonicNow() > end_of_cleanup || !IsCleanupHelper(process->pid))
        kill(process->pid, SIGKILL);
    }
    loop_.Settle();
    if (loop_.Childless()) return;
    loop_.Step(10 * kMillisecond);
    loop_.Settle();
    if (!loop_.Childless()) loop_.Scan();
  }
  for (const ProcessRef& process : loop_.Tree().All())
    spdlog::warn("pid {} is still there 10 s after SIGKILL, and is left behind", process->pid);
}

// What a transparent worker leaves behind still has the signal filter, which must be answered.
void WorkerSupervisor::Linger() {
  loop_.Router().StopRecording();
  agent_.Close();
  loop_.Settle();
  if (!loop_.IsTraced() || loop_.Childless()) return;
  setsid();
  while (!loop_.Childless()) loop_.Step();
}

}  // namespace rankwatch
