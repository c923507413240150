#include "runner/witness/deaths/seccomp_handler.h"

#include <fmt/ranges.h>
#include <re2/re2.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <utility>

#include "runner/os/signals.h"
#include "runner/witness/deaths/signal_record.h"
#include "runner/witness/model/pid_namespace.h"
#include "runner/witness/snapshot/socket_table.h"
#include "runner/witness/trace/debuggee_restart.h"

namespace rankwatch {
namespace {

pid_t ProcessIdOf(pid_t tid) { return ReadStatus(tid).value_or(ProcStatus{}).process; }

// Programs talk to each other in signals that they catch, and should not be slowed for it.
bool MayEnd(const TrackedProcess& target, int signal) {
  const ProcStatus status = ReadStatus(target.pid).value_or(ProcStatus{});
  return !status.Ignores(signal) &&
         (!status.Catches(signal) || signal == SIGTERM || signal == SIGINT || signal == SIGHUP ||
          DefaultActionOf(signal) == DefaultAction::kDumpCore);
}

// The process on whose behalf `caller` sends a signal: whoever ran `kill`, `pkill` or their like,
// through whatever shell. Any other caller acts for itself.
pid_t PrincipalOf(const TrackedProcess& caller, const TrackedProcess& target) {
  static const LazyRE2 kTool = {
      R"((?s)(\S*/)?((ba|da|z)?sh -c \s*(\S*/)?)?(p?kill|killall|fuser)( .*)?)"};
  static const LazyRE2 kRelay = {R"((?s)(\S*/)?((ba|da|z)?sh|xargs|sudo)( .*)?)"};
  const auto runs = [](const TrackedProcess& process, const RE2& command) {
    return RE2::FullMatch(fmt::format("{}", fmt::join(ReadWords(process.pid, "cmdline"), " ")),
                          command);
  };
  if (target.DescendsFrom(caller.pid) || !caller.parent || !runs(caller, *kTool)) return caller.pid;
  const TrackedProcess* principal = caller.parent.get();
  while (principal->parent && !target.DescendsFrom(principal->pid) && runs(*principal, *kRelay))
    principal = principal->parent.get();
  return target.DescendsFrom(principal->pid) ? principal->pid : caller.pid;
}

std::optional<ResourceRequest> RequestIn(const SignalFilter::Call& call) {
  if (call.kind == SignalFilter::Call::Kind::kBind) {
    const Endpoint endpoint = Endpoint::InProcess(call.tid, call.address);
    return endpoint.host.empty()
               ? std::nullopt
               : std::optional(ResourceRequest{.port = endpoint.port, .socket = call.descriptor});
  }
  std::string path =
      std::filesystem::path(ReadPath(call.tid, call.descriptor, call.address)).lexically_normal();
  return path.starts_with("/dev/shm/") ? std::optional(ResourceRequest{.path = std::move(path)})
                                       : std::nullopt;
}

}  // namespace

bool SeccompHandler::Collect() {
  std::optional<SignalFilter::Call> call = filter_.Take();
  if (!call) return false;
  // A debugger leaves its debuggee's children with no tracer, and so with nobody to mend a call.
  if (call->kind != SignalFilter::Call::Kind::kAttach &&
      call->kind != SignalFilter::Call::Kind::kDeliver && !tracer_.ProcessOf(call->tid) &&
      !debugged_.contains(ProcessIdOf(call->tid)))
    tracer_.SeizeUnclaimed(call->tid);
  if (call->kind == SignalFilter::Call::Kind::kCreate ||
      call->kind == SignalFilter::Call::Kind::kBind) {
    const std::optional<ResourceRequest> request = RequestIn(*call);
    if (request) held_.push_back({.call = *call, .request = request});
    if (!request) filter_.Allow(*call);
    return request.has_value();
  }
  if (call->has_callers_number && call->target != 0 && call->target != -1 &&
      call->target != INT_MIN) {
    const pid_t number = PidSeenBy(call->tid, std::abs(call->target), tree_);
    constexpr pid_t kNobody = INT_MAX;
    call->target = (call->target < 0 ? -1 : 1) * (number != 0 ? number : kNobody);
  }
  held_.push_back({*call});
  return false;
}

void SeccompHandler::Dispatch() {
  for (HeldCall& held : std::exchange(held_, {})) {
    if (!Prepare(held)) {
      held_.push_back(std::move(held));
    } else if (filter_.Allow(held.call)) {
      senders_.erase(held.call.tid);
      debuggers_.erase(held.call.tid);
    }
  }
}

bool SeccompHandler::Prepare(HeldCall& held) {
  using Kind = SignalFilter::Call::Kind;
  const SignalFilter::Call& call = held.call;
  if (call.kind == Kind::kSignal) NoteSignal(call);
  if (const ProcessRef caller = held.request ? tree_.Find(ProcessIdOf(call.tid)) : nullptr) {
    for (const auto& source : sources_) source->OnRequest(caller, *held.request);
  }
  if (call.kind == Kind::kParentDeathSignal) {
    if (const ProcessRef process = tracer_.ProcessOf(call.tid))
      tree_.NoteParentDeathSignal(process, call.signal);
  }
  if (call.kind == Kind::kDeliver) PrepareDelivery(call);
  if (call.kind != Kind::kAttach) return true;
  if (held.released) return !tracer_.IsReleasing(held.released);
  held.released = tracer_.ProcessOf(call.target);
  if (!held.released) debugged_.insert(ProcessIdOf(call.target));
  // The target may be so young that its first stop is still waiting.
  if (!held.released) return !tracer_.HasWork();
  const bool asks_parent = call.target == call.tid && held.released->parent;
  tracer_.Release(held.released, asks_parent ? held.released->parent->pid : call.tid);
  return false;
}

void SeccompHandler::PrepareDelivery(const SignalFilter::Call& call) {
  const ProcessRef debugger = tracer_.ProcessOf(call.tid);
  if (!debugger || debuggers_.contains(call.tid) || call.signal < 1 || call.signal > SIGRTMAX ||
      !MayHaveLostCall(call.target, call.signal))
    return;
  if (!tracer_.Hold(*debugger, call.tid).empty() && RestartCallOfDebuggee(call.tid, call.target))
    debuggers_.insert(call.tid);
}

void SeccompHandler::NoteSignal(const SignalFilter::Call& call) {
  const std::vector<ProcessRef> targets = TargetsOf(call);
  if (targets.empty()) return;
  pb::Sender sender;
  sender.set_pid(ProcessIdOf(call.tid));
  sender.set_tid(call.tid);
  ReadCommand(call.tid, *sender.mutable_command());

  const ProcessRef caller = tracer_.ProcessOf(call.tid);
  const auto principal = [&](const TrackedProcess& target) {
    // Nobody stops a server with SIGSEGV.
    const bool stops =
        DefaultActionOf(call.signal) == DefaultAction::kTerminate || call.signal == SIGQUIT;
    return stops && caller && caller.get() != &target ? PrincipalOf(*caller, target) : sender.pid();
  };
  // A process that signals itself still stands in this call when it is examined, and an ancestor
  // that ends a mere descendant is cleaning up.
  const auto needs_stacks = [&](const ProcessRef& target) {
    const bool cleans_up = target->DescendsFrom(principal(*target)) &&
                           target->Whereabouts().role() != pb::Whereabouts::TEST_PROCESS;
    return target->pid != sender.pid() && !cleans_up && MayEnd(*target, call.signal);
  };
  if (senders_.contains(call.tid)) {
    sender = senders_.at(call.tid);
  } else if (caller && std::ranges::any_of(targets, needs_stacks)) {
    const pb::Process snapshot = snapshotter_.Snapshot(*caller, {.only_thread = call.tid});
    if (!snapshot.threads().empty()) {
      *sender.mutable_native_stack() = snapshot.threads(0).native_stack();
      *sender.mutable_python_stack() = snapshot.threads(0).python_stack();
    }
    senders_[call.tid] = sender;
  }
  for (const ProcessRef& target : targets) {
    const pb::Sender::Relation relation = RelationOf(principal(*target), *target, tree_);
    // Only a process of the tree has the filter, whether or not it is traced.
    sender.set_relation(std::min(relation, pb::Sender::RELATIVE));
    // The first SIGKILL is the one that kills.
    if (call.signal != SIGKILL || !target->sent.contains(SIGKILL)) {
      target->sent[call.signal] = {sender, clock_.Now()};
    }
  }
  if (call.signal != SIGKILL || call.target > 0) return;
  // A newborn stands to the sender as the youngest known member does, or is the sender's own child.
  if (sender.relation() == pb::Sender::SELF) sender.set_relation(pb::Sender::ANCESTOR);
  tree_.NoteGroupKill(getpgid(targets.back()->pid), sender);
}

std::vector<ProcessRef> SeccompHandler::TargetsOf(const SignalFilter::Call& call) const {
  if (call.target > 0) {
    ProcessRef target = tracer_.ProcessOf(call.target);
    if (!target) target = tree_.Find(call.target);
    return target ? std::vector{target} : std::vector<ProcessRef>{};
  }
  const pid_t group = call.target == 0 ? getpgid(call.tid) : -call.target;
  std::vector<ProcessRef> targets = tree_.All();
  if (call.target != -1) {
    std::erase_if(targets,
                  [&](const ProcessRef& process) { return getpgid(process->pid) != group; });
  }
  return targets;
}

}  // namespace rankwatch
