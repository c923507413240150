#include "runner/verdict/hangs/wait_graph_builder.h"

#include <re2/re2.h>

#include <algorithm>
#include <unordered_set>
#include <utility>

#include "runner/stack/frames.h"

namespace rankwatch {
namespace {

using Resource = WaitEdge::Resource;

// Whether the standard library's frames on top of the Python stack include one that `pattern`
// matches.
bool WaitsThrough(const pb::Thread& thread, const LazyRE2& pattern) {
  for (const pb::Frame& frame : thread.python_stack()) {
    if (!IsStandardLibrary(frame)) return false;
    if (RE2::PartialMatch(frame.file() + ":" + frame.function(), *pattern)) return true;
  }
  return false;
}

bool IsBelow(const ProcessView& view, const ProcessView& above) {
  return view.worker == above.worker &&
         std::ranges::count(view.process.ancestors(), above.process.pid()) > 0;
}

// Of the same worker as `self`.
std::vector<ThreadView> Processes(const HangSnapshot& snapshot, const ProcessView& self,
                                  const auto& wanted) {
  std::vector<ThreadView> threads;
  for (const ProcessView* view : snapshot.ProcessesOf(self.worker)) {
    if (wanted(*view)) threads.push_back(HangSnapshot::MainThread(*view));
  }
  return threads;
}

std::vector<ThreadView> Threads(const ProcessView& view, const auto& wanted) {
  std::vector<ThreadView> threads;
  for (int index = 0; index < view.process.threads_size(); ++index) {
    if (wanted(view.At(index))) threads.push_back(view.At(index));
  }
  return threads;
}

std::vector<ThreadView> OtherPythonThreads(const ThreadView& waiter) {
  return Threads(*waiter.owner, [&](const ThreadView& other) {
    return other.thread != waiter.thread && !other.thread->is_task() &&
           !other.summary->stacks.python_stack().empty();
  });
}

std::vector<ThreadView> CommunicationPeers(const HangSnapshot& snapshot, const ProcessView& self) {
  std::vector<ThreadView> threads = Processes(snapshot, self, [&](const ProcessView& other) {
    return !other.process.has_rank() && IsBelow(other, self) && other.process.has_socket();
  });
  for (const ProcessView* rank : snapshot.RankedProcesses())
    threads.push_back(HangSnapshot::MainThread(*rank));
  return threads;
}

WaitEdge WaitInPython(const ThreadView& waiter, const std::vector<ThreadView>& children) {
  static const LazyRE2 kOnThreads = {
      R"(/threading\.py:(Thread\.)?(join|_shutdown)$|/queue\.py:|/concurrent/futures/|/multiprocessing/pool\.py)"};
  static const LazyRE2 kOnChildren = {
      R"(/subprocess\.py:|/multiprocessing/(popen|queues|connection|sync))"};
  static const LazyRE2 kAtExit = {R"(/threading\.py:_shutdown$)"};
  const pb::Thread& stacks = waiter.summary->stacks;
  if (WaitsThrough(stacks, kAtExit))
    return {.from = waiter,
            .resource = Resource::kThread,
            .holders = OtherPythonThreads(waiter),
            .passes_blame = true};
  if (WaitsThrough(stacks, kOnChildren)) return {waiter, Resource::kChild, children};
  if (WaitsThrough(stacks, kOnThreads))
    return {waiter, Resource::kThread, OtherPythonThreads(waiter)};
  // A thread with no code but the standard library's is a timer or a pool at rest.
  const bool rests = !stacks.python_stack().empty() &&
                     std::ranges::all_of(stacks.python_stack(), IsStandardLibrary);
  return {waiter, rests ? Resource::kUnknown : Resource::kNothing};
}

// One that waits for input through a library, such as ZeroMQ, shows no peer.
WaitEdge WaitForInput(const ThreadView& waiter, std::vector<ThreadView> writers,
                      const std::vector<ThreadView>& children) {
  const ProcessView& self = *waiter.owner;
  const bool is_one = writers.size() == 1 && IsBelow(*writers[0].owner, self);
  if (!writers.empty()) return {waiter, Resource::kInput, std::move(writers), is_one};
  std::vector<ThreadView> holders = WaitInPython(waiter, children).holders;
  if (holders.empty() && !self.process.whereabouts().in_session()) {
    std::ranges::copy_if(children, std::back_inserter(holders), [](const ThreadView& child) {
      return child.owner->process.has_socket() || child.owner->process.has_rank();
    });
  }
  return {waiter, Resource::kInput, std::move(holders)};
}

// Which thread of a server owes the answer is not known, but Python's servers start one for each.
WaitEdge WaitForAnswer(const ThreadView& waiter, const std::vector<ThreadView>& servers) {
  WaitEdge edge{.from = waiter,
                .resource = Resource::kSocket,
                .holders = servers,
                .passes_blame = servers.size() == 1};
  if (servers.size() != 1) return edge;
  const std::vector<ThreadView> others = OtherPythonThreads(servers[0]);
  edge.certain = others.empty();
  std::vector<ThreadView> handlers;
  std::ranges::copy_if(others, std::back_inserter(handlers), [](const ThreadView& one) {
    return HasFunction(one.summary->stacks.python_stack(), ".*process_request_thread");
  });
  if (!handlers.empty()) edge.holders = std::move(handlers);
  return edge;
}

WaitEdge WaitInKernel(const HangSnapshot& snapshot, const ThreadView& waiter) {
  const ProcessView& self = *waiter.owner;
  const pb::Wait& wait = waiter.thread->wait();
  const auto peers = [&](const auto& wanted) {
    return Processes(snapshot, self, [&](const ProcessView& other) {
      return std::ranges::count(wait.peers(), other.process.pid()) > 0 && wanted(other);
    });
  };
  const auto any = [](const ProcessView& /*other*/) { return true; };
  const std::vector<ThreadView> children = Processes(snapshot, self, [&](const ProcessView& other) {
    return IsBelow(other, self) && other.process.ancestors(0) == self.process.pid();
  });
  switch (wait.kind()) {
    case pb::Wait::CHILD:
      // A loop may only check on a child, and one over several stops at the first that lives.
      if (wait.polls())
        return {.from = waiter,
                .resource = Resource::kChild,
                .holders = children,
                .passes_blame = true};
      return {waiter, Resource::kChild, wait.peers().empty() ? children : peers(any), true};
    case pb::Wait::PRESENT_FILE:
      return {waiter, Resource::kFile, peers(any)};
    case pb::Wait::MISSING_FILE:
      return {waiter, Resource::kFile, children};
    case pb::Wait::PORT:
      if (wait.peers().empty())
        return {.from = waiter,
                .resource = Resource::kSocket,
                .holders = children,
                .passes_blame = children.size() == 1};
      return {waiter, Resource::kSocket, peers(any), true};
    case pb::Wait::SOCKET:
      return WaitForAnswer(waiter, peers(any));
    case pb::Wait::LOCK:
      if (wait.peers().empty()) return WaitInPython(waiter, children);
      return {waiter, Resource::kSharedLock, peers(any)};
    case pb::Wait::GIL:
    case pb::Wait::THREAD: {
      std::vector<ThreadView> owner = Threads(self, [&](const ThreadView& other) {
        return !wait.peers().empty() && other.thread->tid() == wait.peers(0) &&
               !other.thread->is_task();
      });
      if (owner.empty()) return {waiter, Resource::kNothing};
      const bool joins = wait.kind() == pb::Wait::THREAD && wait.detail().empty();
      return {waiter, joins ? Resource::kThread : Resource::kMutex, std::move(owner), true};
    }
    case pb::Wait::FILE_LOCK:
      return {waiter, Resource::kFileLock, peers(any), true};
    case pb::Wait::PIPE_WRITE:
      return {waiter, Resource::kRoomInPipe,
              peers([&](const ProcessView& other) { return IsBelow(other, self); }), true};
    case pb::Wait::PIPE_READ:
    case pb::Wait::POLL:
      return WaitForInput(
          waiter, peers([&](const ProcessView& other) { return !IsBelow(self, other); }), children);
    default:
      return WaitInPython(waiter, children);
  }
}

WaitEdge WaitOf(const HangSnapshot& snapshot, const ThreadView& waiter) {
  const ProcessView& self = *waiter.owner;
  if (!self.process.stop_signal().empty()) return {waiter, Resource::kNothing};
  // A launcher does nothing but wait for its ranks, however it goes about that.
  std::vector<ThreadView> ranks = Processes(snapshot, self, [&](const ProcessView& other) {
    return other.process.has_rank() && IsBelow(other, self);
  });
  if (!ranks.empty() && !self.process.has_rank() && !self.process.whereabouts().in_session())
    return {waiter, Resource::kRanks, std::move(ranks), true};
  std::vector<ThreadView> stopped = Processes(snapshot, self, [&](const ProcessView& other) {
    return !other.process.stop_signal().empty() && IsBelow(other, self);
  });
  if (!stopped.empty() && waiter.thread->wait().kind() != pb::Wait::RUNNING)
    return {waiter, Resource::kStoppedProcess, std::move(stopped), true};
  const pb::Wait& wait = waiter.thread->wait();
  const bool knows_peer = wait.kind() == pb::Wait::SOCKET && !wait.peers().empty() &&
                          !self.process.has_rank() &&
                          !CommunicationEntry(waiter.summary->stacks.native_stack());
  if (wait.peers().empty() && ReadsQueue(waiter.summary->stacks.python_stack()))
    return {waiter, Resource::kInput, CommunicationPeers(snapshot, self)};
  if (waiter.summary->communicating && !knows_peer)
    return {waiter, Resource::kCommunication, CommunicationPeers(snapshot, self)};
  return WaitInKernel(snapshot, waiter);
}

bool IsIdle(const pb::Wait& wait) {
  return wait.kind() == pb::Wait::CHILD || wait.kind() == pb::Wait::PIPE_READ ||
         wait.kind() == pb::Wait::POLL;
}

}  // namespace

WaitGraph BuildWaitGraph(const HangSnapshot& snapshot) {
  std::vector<ThreadView> waiters;
  std::unordered_set<const pb::Thread*> known;
  const auto reach = [&](const ThreadView& thread) {
    if (known.insert(thread.thread).second) waiters.push_back(thread);
  };
  for (const ProcessView& process : snapshot.Processes()) reach(HangSnapshot::MainThread(process));
  std::vector<WaitEdge> edges;
  while (edges.size() < waiters.size()) {
    WaitEdge& edge = edges.emplace_back(WaitOf(snapshot, waiters[edges.size()]));
    edge.idle = IsIdle(edge.from.thread->wait());
    std::ranges::for_each(edge.holders, reach);
  }
  return WaitGraph(std::move(edges));
}

}  // namespace rankwatch
