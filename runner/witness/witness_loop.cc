#include "runner/witness/witness_loop.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <span>

#include "runner/text/utf8.h"
#include "runner/witness/announcement.h"
#include "runner/witness/sessions/worker_setup.h"
#include "runner/witness/source_list.h"

namespace rankwatch {
namespace {

constexpr Nanos kTick = 200 * kMillisecond;
constexpr Nanos kPassiveTick = 100 * kMillisecond;

}  // namespace

WitnessLoop::WitnessLoop(const pb::WorkerSpec& spec, Channel& agent, AgentLink& agent_link,
                         SignalQueue& signals)
    : spec_(spec), agent_(agent), agent_link_(agent_link), signals_(signals) {}

Launch WitnessLoop::Fork() {
  PrepareInvocation(spec_, scratch_.Path(), *adapter_, invocation_);
  sources_ = MakeSources({spec_, scratch_.Path(), invocation_, tree_, agent_link_, Finder(),
                          std::bind_front(&ProcessSnapshotter::Sketch, &snapshotter_)});
  Launch launch = ForkWorker(spec_, invocation_, Tracer::Seize);
  const ProcessRef first = tree_.Add(launch.pid, nullptr);
  first->plumbing = spec_.wireup();
  for (const std::string& word : spec_.entry().command())
    first->last_seen.add_command(ValidText(word));
  if (launch.traced) tracer_.Follow(first, launch.pid);
  return launch;
}

WorkerLink::Setup WitnessLoop::LinkSetup() {
  WorkerLink::Setup setup{.socket = SocketIn(scratch_.Path()), .find = Finder()};
  if (spec_.selection().ByteSizeLong() > 0) *setup.welcome.mutable_selection() = spec_.selection();
  setup.welcome.set_in_step(spec_.in_step());
  setup.welcome.set_has_gate(!spec_.transparent());
  setup.welcome.set_pauses_between_tests(spec_.entry().clean_leftovers());
  if (spec_.entry().timeout_is_listed())
    setup.welcome.set_timeout_mark_s(spec_.entry().timeout_s());
  setup.welcome.set_acknowledges_results(!launch_.traced);
  if (!launch_.traced || !snapshotter_.HasPySpy()) {
    const std::filesystem::path dumps = scratch_.Path() / "tracebacks";
    tail_.CollectDumpsIn(dumps);
    setup.welcome.set_traceback_folder(dumps);
  }
  return setup;
}

void WitnessLoop::LaunchWorker() {
  agent_link_.Record(
      Announcement(spec_, launch_, seccomp_.Descriptor() >= 0, snapshotter_.HasPySpy()));
  spdlog::info("watching pid {}, {}", launch_.pid, launch_.traced ? "traced" : "passively");
  terminal_.GiveTo(launch_.pid);
  tail_.Files().NoteExec(*tree_.First());
  adapter_->OnLaunch(*tree_.First());
  for (const auto& source : sources_) {
    source->OnProcess({.kind = ProcessEvent::Kind::kLaunch,
                       .process = *tree_.First(),
                       .output = output_.Descriptor()});
  }
  agent_.Flush();  // So that a witness that dies is known to have started its worker.
  launch_.Release();
}

void WitnessLoop::Step(Nanos patience) {
  if (!agent_link_.Transmit()) agent_gone_ = true;
  Await(HasWork() ? 0 : patience);
  log_.AdvanceClock(CanWorkerRun());
  if (requests_[kSignals].revents && !frozen_) tracer_.PassRoutineStops(router_);
  const Batch batch = Collect();
  Drain(batch);
  Dispatch(batch);
}

void WitnessLoop::Settle() {
  constexpr int kMostTurns = 256;
  children_changed_ = true;
  for (int turns = 0; turns < kMostTurns && HasWork(); ++turns) Step(0);
}

// A worker that alone is stopped hangs. One that was stopped along with its job does not.
bool WitnessLoop::CanWorkerRun() const {
  const bool is_suspended = job_told_to_stop_ && tree_.First()->stop_signal != 0;
  return !is_suspended && !agent_link_.IsBlocked();
}

bool WitnessLoop::HasWork() const {
  return (link_.AnyWaits() && !is_pause_prolonged_) ||
         (!frozen_ && (children_changed_ || tracer_.HasWork()));
}

void WitnessLoop::Await(Nanos patience) {
  requests_.clear();
  const auto await = [&](int fd) { requests_.push_back({fd, POLLIN, 0}); };
  await(signals_.Descriptor());
  await(frozen_ ? -1 : seccomp_.Descriptor());
  const bool catches_up = agent_link_.IsCatchingUp();
  await(catches_up || agent_link_.IsCongested() ? -1 : output_.Descriptor());
  await(terminal_.Descriptor());
  await(takes_orders_ ? agent_.Descriptor() : -1);
  requests_.push_back({agent_.Backlog() > 0 ? agent_.Descriptor() : -1, POLLOUT, 0});
  for (const auto& source : sources_) await(source->Descriptor());
  const Nanos now = MonotonicNow();
  const Nanos rest = link_.RestsUntil() - now;
  const bool link_rests = rest > 0;
  if (!link_rests) std::ranges::for_each(link_.Descriptors(), await);
  link_requests_ = requests_.size() - kFirstSource - sources_.size();
  if (scanning_ && !frozen_) std::ranges::for_each(scanner_.Descriptors(), await);

  Nanos wait = std::clamp<Nanos>(next_tick_ - now, 0, patience);
  if (link_rests) wait = std::min(wait, rest);
  if (catches_up) wait = std::min(wait, kMillisecond);
  const timespec timeout{.tv_sec = wait / kSecond, .tv_nsec = wait % kSecond};
  ppoll(requests_.data(), requests_.size(), &timeout, nullptr);
}

WitnessLoop::Batch WitnessLoop::Collect() {
  Batch batch{.periodic = MonotonicNow() >= next_tick_, .waiting = link_.TakeWaiting()};
  if (batch.periodic) next_tick_ = MonotonicNow() + (launch_.traced ? kTick : kPassiveTick);
  // It is nearly always a lone SIGCHLD, and any other wakes the next turn.
  if (requests_[kSignals].revents) ReadSignal();
  if (requests_[kOrders].revents) orders_waiting_ = true;
  if (!frozen_) {
    const bool has_request = (requests_[kSeccomp].revents & POLLIN) && seccomp_.Collect();
    if (std::exchange(children_changed_, false) || batch.periodic || tracer_.HasWork())
      batch.needs_test = tracer_.Collect();
    batch.needs_test |= has_request;
    if (scanning_) batch.untraced_ends = scanner_.Ended();
  }
  batch.needs_test |= !batch.untraced_ends.empty() || batch.waiting.paused;

  // A process may have written to a source between the wait and its stop.
  const std::span of_sources = std::span(requests_).subspan(kFirstSource, sources_.size());
  if (batch.needs_test) poll(of_sources.data(), of_sources.size(), 0);
  const bool samples = batch.periodic && !frozen_ && router_.IsRecording();
  for (size_t i = 0; i < sources_.size(); ++i) {
    if ((samples || of_sources[i].revents) && sources_[i]->Collect(samples))
      batch.sources.push_back(sources_[i].get());
  }
  batch.needs_test |= samples || !batch.sources.empty();

  const std::span of_link =
      std::span(requests_).subspan(kFirstSource + sources_.size(), link_requests_);
  batch.has_messages = of_link.empty() || std::ranges::any_of(of_link, &pollfd::revents);
  batch.has_output = requests_[kOutput].revents != 0;
  batch.has_terminal_output = requests_[kTerminal].revents != 0;
  return batch;
}

void WitnessLoop::Drain(const Batch& batch) {
  if (batch.has_terminal_output) tail_.PassOn(terminal_.Read());
  if (batch.needs_test) return DrainAll();
  if (batch.has_messages) link_.Drain();
  if (batch.has_output) output_.Drain();
}

void WitnessLoop::DrainAll() {
  link_.DrainWithCaptures();
  output_.Drain();
  tail_.ReadLogFiles();
}

void WitnessLoop::Dispatch(const Batch& batch) {
  for (EvidenceSource* source : batch.sources) source->Record();
  router_.KeepUntracedEnds(batch.untraced_ends);
  for (const ProcessRef& process : batch.waiting.with_results)
    router_.FindUnseenProcesses(*process);
  if (!batch.waiting.with_results.empty()) link_.ReleaseResults();
  if (!frozen_) {
    const bool had_stops = tracer_.HasWork();
    tracer_.Dispatch(router_);
    if (had_stops) tracer_.PassRoutineStops(router_);
    router_.RecordUntracedEnds();
    seccomp_.Dispatch();
    router_.OnTurn(batch.periodic);
    if (batch.periodic) Tick();
  }
  if (batch.waiting.paused || is_pause_prolonged_) AnswerPause(batch.waiting.paused.get());
}

void WitnessLoop::AnswerPause(const Session* session) {
  for (const auto& source : sources_) {
    if (session) source->OnTestEdge(TestEdge::kPause, *session);
  }
  is_pause_prolonged_ = std::ranges::any_of(sources_, &EvidenceSource::ProlongsPause);
  if (is_pause_prolonged_) return;
  link_.EndPauses(std::ranges::any_of(sources_, &EvidenceSource::WantsEveryPause));
}

void WitnessLoop::Tick() {
  tracer_.Reclaim();
  scanning_ = !launch_.traced || scanner_.Needed();
  if (scanning_) scanner_.Scan();
  if (!router_.IsRecording()) return;
  tree_.Sample();
  if (const std::optional<pb::Standstill> standstill = progress_.Tick())
    router_.RecordStandstill(*standstill);
  // A result that is held back has come in time.
  if (!overran_ && !router_.FirstEnded() && !link_.AnyWaits()) CheckTimeLimit();
}

// A session that runs without its plugin is silent, and yet has not hung in its start-up.
bool WitnessLoop::StandAsideIfUnheard() {
  for (const ProcessRef& process : tree_.All()) {
    const std::string reason =
        adapter_->WhyUnheard(snapshotter_.Snapshot(*process, {.only_thread = process->pid}));
    if (reason.empty()) continue;
    log_.StandAside(nullptr, reason);
    return true;
  }
  return false;
}

void WitnessLoop::CheckTimeLimit() {
  if (const std::optional<SessionLog::Overrun> overrun = log_.FindOverrun()) {
    router_.FindUnseenProcesses(*tree_.Speaker());
    if (!log_.AwaitsFirstSession() || !StandAsideIfUnheard()) RecordOverrun(*overrun, false);
  }
}

void WitnessLoop::EndIfStalled() {
  const double limit_s = spec_.entry().stall_timeout_s();
  if (overran_ || progress_.QuietS() < limit_s) return;
  router_.FindUnseenProcesses(*tree_.Speaker());
  RecordOverrun({log_.Latest(), limit_s}, true);
}

void WitnessLoop::RecordOverrun(const SessionLog::Overrun& overrun, bool stalled) {
  overran_ = true;
  ProcessRef process = overrun.session ? tree_.Find(overrun.session->pid) : nullptr;
  if (!process) process = tree_.First();
  pb::Event event;
  pb::TimeLimitPassed& passed = *event.mutable_time_limit_passed();
  *passed.mutable_whereabouts() = process->Whereabouts();
  passed.set_limit_s(overrun.limit_s);
  passed.set_pid(process->pid);
  passed.set_stalled(stalled);
  if (overrun.session && overrun.session->in_test)
    *passed.mutable_fixtures() = overrun.session->fixtures;
  agent_link_.Record(std::move(event));
}

void WitnessLoop::PrepareLastLook(double patience_s) {
  constexpr double kLongestS = 20;
  const Nanos deadline = MonotonicNow() + FromSeconds(patience_s > 0 ? patience_s / 2 : kLongestS);
  for (const auto& source : sources_) source->PrepareLastLook();
  while (MonotonicNow() < deadline && !router_.FirstEnded() &&
         std::ranges::any_of(sources_, &EvidenceSource::IsPreparingLook))
    Step(10 * kMillisecond);
}

void WitnessLoop::Look(pb::Look::Reason reason, double patience_s) {
  const Nanos deadline = patience_s > 0 ? MonotonicNow() + FromSeconds(patience_s) : INT64_MAX;
  if (reason == pb::Look::BEFORE_TEARDOWN) PrepareLastLook(patience_s);
  Settle();
  if (scanning_) scanner_.Scan();
  DrainAll();
  router_.Look(reason, *tree_.Speaker(), deadline);
  frozen_ = reason == pb::Look::BEFORE_TEARDOWN;
}

void WitnessLoop::ForwardSignal(int signal, pid_t sender) {
  // A signal to the whole group has reached the worker already, and the witness too.
  constexpr Nanos kLongestRelay = 30 * kSecond;
  while (ReadSignal()) {
  }
  const auto own = own_signals_.extract({signal, sender});
  const bool has_had_it = own && MonotonicNow() - own.mapped() <= kLongestRelay;
  spdlog::info("{} from pid {} {}", SignalName(signal), sender,
               has_had_it ? "has reached the worker" : "is passed on");
  NoteJobControl(signal);
  if (!has_had_it) SendSignalFor(sender, launch_.pid, signal);
  Settle();
}

bool WitnessLoop::ReadSignal() {
  children_changed_ = true;
  const auto signal = signals_.Take();
  if (!signal) return false;
  const auto number = static_cast<int>(signal->ssi_signo);
  NoteJobControl(number);
  // There is a SIGCHLD from every thread, and none is ever forwarded.
  if (number != SIGCHLD)
    own_signals_[{number, static_cast<pid_t>(signal->ssi_pid)}] = MonotonicNow();
  return true;
}

void WitnessLoop::NoteJobControl(int signal) {
  if (DefaultActionOf(signal) == DefaultAction::kStop) job_told_to_stop_ = true;
  if (signal == SIGCONT) job_told_to_stop_ = false;
}

void WitnessLoop::RecordEnd(bool torn_down) {
  DrainAll();
  if (terminal_.Descriptor() >= 0) tail_.PassOn(terminal_.Read());
  for (const ProcessRef& process : tree_.All()) link_.ReleaseResultsOf(*process);
  agent_link_.Transmit();
  for (const auto& source : sources_) source->Finish();
  pb::Event event;
  *event.mutable_worker_ended() = router_.End();
  event.mutable_worker_ended()->set_torn_down(torn_down);
  event.mutable_worker_ended()->set_last_output(tail_.OfWorker());
  agent_link_.Record(std::move(event));
  agent_.Flush();
}

}  // namespace rankwatch
