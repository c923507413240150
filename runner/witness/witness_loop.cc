#include "runner/witness/witness_loop.h"

#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <span>

#include "runner/witness/announcement.h"
#include "runner/witness/sessions/conclusions.h"

namespace rankwatch {
namespace {

constexpr Nanos kTick = 200 * kMillisecond;
constexpr Nanos kPassiveTick = 100 * kMillisecond;

}  // namespace

WitnessLoop::WitnessLoop(const pb::WorkerSpec& spec, Channel& agent, AgentLink& agent_link,
                         SignalQueue& signals)
    : agent_(agent),
      signals_(signals),
      router_(&parts_),
      parts_(spec, agent_link, router_, std::bind_front(&EventRouter::OnGone, &router_),
             [this] { Step(10 * kMillisecond); }) {}

void WitnessLoop::Run() {
  parts_.agent_link.Record(Announcement(
      parts_.spec, parts_.launch, parts_.seccomp.Descriptor() >= 0, parts_.snapshotter.HasPySpy()));
  StartLoneTest(parts_.spec, parts_.invocation, *parts_.tree.First(), parts_.log);
  for (const auto& source : parts_.sources) source->OnLaunch(parts_.output.Descriptor());
  agent_.Flush();  // So that a witness that dies is known to have started its worker.
  parts_.launch.Release();
  ForsakeInheritedDescriptors();
  unsetenv("DEBUGINFOD_URLS");  // Or libdw would ask the network while a process is held.

  // The daemon of a gang's mpirun may detach itself from the shell that started it.
  const auto goes_on = [&] {
    return !router_.FirstEnded() || parts_.hold.Holding() ||
           (parts_.spec.wireup() && !parts_.tracer.Childless());
  };
  while (goes_on() && !must_tear_down_) {
    ReadOrders();
    if (!must_tear_down_) Step();
  }
  const bool torn_down = !router_.FirstEnded();
  if (router_.FirstEnded() && !parts_.spec.wireup()) AwaitLeftovers();
  const bool lingers = parts_.spec.transparent() && !must_tear_down_;
  if (!lingers) KillTree();
  parts_.CatchUp();
  agent_.Flush();
  for (const auto& source : parts_.sources) source->Finish();
  pb::Event event;
  *event.mutable_worker_ended() = router_.End();
  event.mutable_worker_ended()->set_torn_down(torn_down);
  event.mutable_worker_ended()->set_last_output(parts_.tail.OfWorker());
  parts_.agent_link.Record(std::move(event));
  agent_.Flush();
  if (lingers) Linger();
}

void WitnessLoop::Step(Nanos patience) {
  parts_.link.EndPauses([this] {
    parts_.output.Drain();
    bool each_time = false;
    for (const auto& source : parts_.sources) each_time |= source->AtPause();
    return each_time;
  });
  if (agent_.Descriptor() >= 0 && !agent_.Flush()) must_tear_down_ = true;
  std::vector<pollfd> requests;
  const auto await = [&](int fd) {
    return requests.emplace_back(fd, POLLIN, 0), requests.size() - 1;
  };
  const size_t seccomp = await(frozen_ ? -1 : parts_.seccomp.Descriptor());
  const size_t output = await(parts_.output.Descriptor());
  const size_t signals = await(signals_.Descriptor());
  if (!must_tear_down_) await(agent_.Descriptor());
  const size_t first_source = requests.size();
  for (const auto& source : parts_.sources) await(source->Descriptor());
  const size_t first_link = requests.size();
  const bool link_rests = MonotonicNow() < parts_.link.RestsUntil();
  for (const int fd : parts_.link.Descriptors()) await(link_rests ? -1 : fd);
  if (link_rests) patience = 0;
  const size_t first_handle = requests.size();
  if (scanning_ && !frozen_) std::ranges::for_each(parts_.scanner.Descriptors(), await);

  const Nanos wait = std::clamp<Nanos>(next_tick_ - MonotonicNow(), 0, patience);
  const bool busy = parts_.tracer.HasWork() && !frozen_;
  poll(requests.data(), requests.size(), busy ? 0 : static_cast<int>(wait / kMillisecond) + 1);
  const auto links = std::span(requests).subspan(first_link, first_handle - first_link);

  if (requests[signals].revents) ReadSignals();
  if (link_rests || std::ranges::any_of(links, &pollfd::revents)) parts_.link.Drain();
  if (requests[output].revents) parts_.output.Drain();
  for (size_t i = 0; i < parts_.sources.size(); ++i) {
    if (requests[first_source + i].revents) parts_.sources[i]->Read();
  }
  if (!frozen_) {
    if (requests[signals].revents || parts_.tracer.HasWork()) parts_.tracer.HandleWaits();
    if (requests[seccomp].revents & POLLIN) parts_.seccomp.Answer();
    if (scanning_) parts_.scanner.CollectEnded();
  }
  if (MonotonicNow() >= next_tick_) Tick();
}

void WitnessLoop::Tick() {
  next_tick_ = MonotonicNow() + (parts_.launch.traced ? kTick : kPassiveTick);
  if (frozen_) return;
  parts_.tracer.HandleWaits();
  parts_.tracer.Reclaim();
  if (!parts_.silent) parts_.hold.Tick();
  scanning_ = !parts_.launch.traced || parts_.scanner.Needed();
  if (scanning_) parts_.scanner.Scan();
  if (parts_.silent) return;
  parts_.inspector.Tick();
  parts_.tree.SampleMemory();
  parts_.link.DrainWithCaptures();
  for (const auto& source : parts_.sources) source->Tick();
  if (!overran_ && !router_.FirstEnded()) CheckTimeLimit();
}

void WitnessLoop::CheckTimeLimit() {
  if (const std::optional<SessionLog::Overrun> overrun = parts_.log.FindOverrun()) {
    overran_ = true;
    parts_.LookAround(*parts_.output.Speaker());
    ProcessRef process = overrun->session ? parts_.tree.Find(overrun->session->pid) : nullptr;
    if (!process) process = parts_.tree.First();
    pb::Event event;
    *event.mutable_time_limit_passed()->mutable_whereabouts() = process->Whereabouts();
    event.mutable_time_limit_passed()->set_limit_s(overrun->limit_s);
    event.mutable_time_limit_passed()->set_pid(process->pid);
    parts_.agent_link.Record(std::move(event));
  }
}

void WitnessLoop::ReadOrders() {
  if (agent_.Fill(false) == Received::kEnd) must_tear_down_ = true;
  while (const std::optional<std::string_view> message = agent_.TakeView()) {
    pb::Order order;
    if (order.ParseFromArray(message->data(), static_cast<int>(message->size()))) Obey(order);
  }
}

void WitnessLoop::Obey(const pb::Order& order) {
  if (order.has_open_gate()) parts_.link.OpenGate();
  if (order.has_clock_offset_ns()) parts_.agent_link.SetClockOffset(order.clock_offset_ns());
  if (order.has_tear_down()) must_tear_down_ = true;
  if (order.has_look() && !frozen_ && (!router_.FirstEnded() || parts_.spec.wireup())) {
    parts_.tracer.HandleWaits();
    if (scanning_) parts_.scanner.Scan();
    parts_.CatchUp();
    parts_.Look(order.look(), *parts_.output.Speaker());
    frozen_ = order.look() == pb::Look::BEFORE_TEARDOWN;
  }
  if (order.has_forward_signal() && !router_.FirstEnded()) {
    // A signal to the whole group has reached the worker already, and the witness too.
    constexpr Nanos kLongestRelay = 30 * kSecond;
    ReadSignals();
    const auto own = own_signals_.extract({order.forward_signal(), order.sender()});
    if (!own || MonotonicNow() - own.mapped() > kLongestRelay) {
      SendSignalFor(order.sender(), parts_.launch.pid, order.forward_signal());
    }
    parts_.tracer.HandleWaits();
  }
}

void WitnessLoop::ReadSignals() {
  while (const auto signal = signals_.Take()) {
    own_signals_[{static_cast<int>(signal->ssi_signo), static_cast<pid_t>(signal->ssi_pid)}] =
        MonotonicNow();
  }
}

void WitnessLoop::AwaitLeftovers() {
  if (router_.FirstDied()) return;
  const Nanos deadline = MonotonicNow() + kSecond;
  for (parts_.tracer.HandleWaits(); !parts_.tracer.Childless() && !must_tear_down_;
       parts_.tracer.HandleWaits()) {
    if (MonotonicNow() >= deadline) {
      parts_.scanner.Scan();
      return parts_.tree_snapshotter.RecordLeaks(parts_.spec.transparent());
    }
    Step(deadline - MonotonicNow());
    ReadOrders();
  }
}

void WitnessLoop::KillTree() {
  parts_.hold.Abandon();
  parts_.silent = true;
  must_tear_down_ = true;
  frozen_ = false;
  parts_.tree_snapshotter.TakeLastPythonStacks();
  // A process that sleeps in a driver may never die, and must not hold up the run.
  const Nanos deadline = MonotonicNow() + (10 * kSecond);
  while (true) {
    for (const ProcessRef& process : parts_.tree.All()) kill(process->pid, SIGKILL);
    parts_.tracer.HandleWaits();
    if (parts_.tracer.Childless() || MonotonicNow() > deadline) return;
    Step(10 * kMillisecond);
    if (!parts_.tracer.Childless()) parts_.scanner.Scan();
  }
}

// What a transparent worker leaves behind still has the signal filter, which must be answered.
void WitnessLoop::Linger() {
  parts_.silent = true;
  agent_.Close();
  parts_.tracer.HandleWaits();
  if (!parts_.launch.traced || parts_.tracer.Childless()) return;
  setsid();
  while (!parts_.tracer.Childless()) Step();
}

}  // namespace rankwatch
