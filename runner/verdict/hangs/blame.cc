#include "runner/verdict/hangs/blame.h"

#include <re2/re2.h>

#include <algorithm>
#include <map>
#include <set>

#include "runner/stack/frames.h"

namespace rankwatch {
namespace {

// Those whom a thread may be waiting for.
struct Awaited {
  std::vector<ThreadView> threads;
  bool certain = false;  // The kernel names them. Otherwise they count only if they are busy.
  bool waits = true;     // False for a thread that is busy with its own work, or asleep in it.
};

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
    return other.thread != waiter.thread && !other.summary->stacks.python_stack().empty();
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

Awaited AwaitedInPython(const ThreadView& waiter, const std::vector<ThreadView>& children) {
  static const LazyRE2 kOnThreads = {
      R"(/threading\.py:(Thread\.)?(join|_shutdown)$|/queue\.py:|/concurrent/futures/|/multiprocessing/pool\.py)"};
  static const LazyRE2 kOnChildren = {
      R"(/subprocess\.py:|/multiprocessing/(popen|queues|connection|sync))"};
  const auto& python = waiter.summary->stacks.python_stack();
  if (WaitsThrough(waiter.summary->stacks, kOnChildren)) return {children};
  if (WaitsThrough(waiter.summary->stacks, kOnThreads)) return {OtherPythonThreads(waiter)};
  // A thread with no code but the standard library's is a timer or a pool at rest.
  return {.waits = !python.empty() && std::ranges::all_of(python, IsStandardLibrary)};
}

Awaited AwaitedBy(const HangSnapshot& snapshot, const ThreadView& waiter) {
  const ProcessView& self = *waiter.owner;
  const pb::Wait& wait = waiter.thread->wait();
  if (!self.process.stop_signal().empty()) return {.waits = false};
  const auto is_peer = [&](const ProcessView& other) {
    return std::ranges::count(wait.peers(), other.process.pid()) > 0;
  };
  const std::vector<ThreadView> children = Processes(snapshot, self, [&](const ProcessView& other) {
    return IsBelow(other, self) && other.process.ancestors(0) == self.process.pid();
  });
  // A launcher does nothing but wait for its ranks, however it goes about that.
  std::vector<ThreadView> ranks = Processes(snapshot, self, [&](const ProcessView& other) {
    return other.process.has_rank() && IsBelow(other, self);
  });
  if (!ranks.empty() && !self.process.has_rank() && !self.process.whereabouts().in_session())
    return {std::move(ranks), true};
  std::vector<ThreadView> stopped = Processes(snapshot, self, [&](const ProcessView& other) {
    return !other.process.stop_signal().empty() && IsBelow(other, self);
  });
  if (!stopped.empty() && wait.kind() != pb::Wait::RUNNING) return {std::move(stopped), true};
  if (waiter.summary->communicating) return {CommunicationPeers(snapshot, self)};
  switch (wait.kind()) {
    case pb::Wait::CHILD:
      return {wait.peers().empty() ? children : Processes(snapshot, self, is_peer), true};
    case pb::Wait::THREAD: {
      std::vector<ThreadView> owner = Threads(self, [&](const ThreadView& other) {
        return !wait.peers().empty() && other.thread->tid() == wait.peers(0);
      });
      if (owner.empty()) return {.waits = false};
      return {std::move(owner), true, wait.detail().empty()};
    }
    case pb::Wait::FILE_LOCK:
      return {Processes(snapshot, self, is_peer), true, false};
    case pb::Wait::PIPE_WRITE:
      return {Processes(
                  snapshot, self,
                  [&](const ProcessView& other) { return is_peer(other) && IsBelow(other, self); }),
              true, false};
    case pb::Wait::PIPE_READ:
    case pb::Wait::POLL: {
      auto writers = Processes(snapshot, self, [&](const ProcessView& other) {
        return is_peer(other) && !IsBelow(self, other);
      });
      if (writers.empty()) return {AwaitedInPython(waiter, children).threads};
      const bool certain = writers.size() == 1 && IsBelow(*writers[0].owner, self);
      return {std::move(writers), certain};
    }
    default:
      return AwaitedInPython(waiter, children);
  }
}

struct End {
  ThreadView waiter;
  bool busy;  // It waits for nobody.
};

End Follow(const HangSnapshot& snapshot, const ThreadView& waiter,
           std::set<const pb::Thread*>& visited) {
  const Awaited awaited = AwaitedBy(snapshot, waiter);
  std::vector<ThreadView> busy;
  std::vector<ThreadView> waiting;
  std::vector<ThreadView> fresh = awaited.threads;
  std::erase_if(fresh, [&](const ThreadView& next) { return !visited.insert(next.thread).second; });
  for (const ThreadView& next : fresh) {
    const End end = Follow(snapshot, next, visited);
    (end.busy ? busy : waiting).push_back(end.waiter);
  }
  if (!busy.empty()) return {OddOneOut(busy), true};
  if (awaited.certain && !waiting.empty()) return {OddOneOut(waiting), false};
  return {waiter, !awaited.waits};
}

}  // namespace

ThreadView FollowWaits(const HangSnapshot& snapshot, ThreadView start) {
  std::set<const pb::Thread*> visited = {start.thread};
  return Follow(snapshot, start, visited).waiter;
}

ThreadView OddOneOut(const std::vector<ThreadView>& threads) {
  std::map<std::string_view, int> sharing;
  for (const ThreadView& waiter : threads) ++sharing[waiter.summary->likeness];
  return std::ranges::min(threads, {}, [&](const ThreadView& waiter) {
    return std::tuple(waiter.owner->process.stop_signal().empty(), waiter.summary->lost,
                      waiter.summary->communicating, sharing[waiter.summary->likeness],
                      waiter.owner->rank);
  });
}

}  // namespace rankwatch
