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
  std::vector<Spot> spots;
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

bool IsBelow(const Figure& figure, const Figure& above) {
  return figure.worker == above.worker &&
         std::ranges::count(figure.process.ancestors(), above.process.pid()) > 0;
}

// Of the same worker as `self`.
std::vector<Spot> Processes(const Scene& scene, const Figure& self, const auto& wanted) {
  std::vector<Spot> spots;
  for (const Figure* figure : scene.FiguresOf(self.worker)) {
    if (wanted(*figure)) spots.push_back(Scene::MainThread(*figure));
  }
  return spots;
}

std::vector<Spot> Threads(const Figure& figure, const auto& wanted) {
  std::vector<Spot> spots;
  for (int index = 0; index < figure.process.threads_size(); ++index) {
    if (wanted(figure.At(index))) spots.push_back(figure.At(index));
  }
  return spots;
}

std::vector<Spot> OtherPythonThreads(const Spot& spot) {
  return Threads(*spot.figure, [&](const Spot& other) {
    return other.thread != spot.thread && !other.pose->stacks.python_stack().empty();
  });
}

std::vector<Spot> CommunicationPeers(const Scene& scene, const Figure& self) {
  std::vector<Spot> spots = Processes(scene, self, [&](const Figure& other) {
    return !other.process.has_rank() && IsBelow(other, self) && other.process.has_socket();
  });
  for (const Figure* rank : scene.RankedFigures()) spots.push_back(Scene::MainThread(*rank));
  return spots;
}

Awaited AwaitedInPython(const Spot& spot, const std::vector<Spot>& children) {
  static const LazyRE2 kOnThreads = {
      R"(/threading\.py:(Thread\.)?(join|_shutdown)$|/queue\.py:|/concurrent/futures/|/multiprocessing/pool\.py)"};
  static const LazyRE2 kOnChildren = {
      R"(/subprocess\.py:|/multiprocessing/(popen|queues|connection|sync))"};
  const auto& python = spot.pose->stacks.python_stack();
  if (WaitsThrough(spot.pose->stacks, kOnChildren)) return {children};
  if (WaitsThrough(spot.pose->stacks, kOnThreads)) return {OtherPythonThreads(spot)};
  // A thread with no code but the standard library's is a timer or a pool at rest.
  return {.waits = !python.empty() && std::ranges::all_of(python, IsStandardLibrary)};
}

Awaited AwaitedBy(const Scene& scene, const Spot& spot) {
  const Figure& self = *spot.figure;
  const pb::Wait& wait = spot.thread->wait();
  if (!self.process.stop_signal().empty()) return {.waits = false};
  const auto is_peer = [&](const Figure& other) {
    return std::ranges::count(wait.peers(), other.process.pid()) > 0;
  };
  const std::vector<Spot> children = Processes(scene, self, [&](const Figure& other) {
    return IsBelow(other, self) && other.process.ancestors(0) == self.process.pid();
  });
  // A launcher does nothing but wait for its ranks, however it goes about that.
  std::vector<Spot> ranks = Processes(scene, self, [&](const Figure& other) {
    return other.process.has_rank() && IsBelow(other, self);
  });
  if (!ranks.empty() && !self.process.has_rank() && !self.process.whereabouts().in_session())
    return {std::move(ranks), true};
  std::vector<Spot> stopped = Processes(scene, self, [&](const Figure& other) {
    return !other.process.stop_signal().empty() && IsBelow(other, self);
  });
  if (!stopped.empty() && wait.kind() != pb::Wait::RUNNING) return {std::move(stopped), true};
  if (spot.pose->communicating) return {CommunicationPeers(scene, self)};
  switch (wait.kind()) {
    case pb::Wait::CHILD:
      return {wait.peers().empty() ? children : Processes(scene, self, is_peer), true};
    case pb::Wait::THREAD: {
      std::vector<Spot> owner = Threads(self, [&](const Spot& other) {
        return !wait.peers().empty() && other.thread->tid() == wait.peers(0);
      });
      if (owner.empty()) return {.waits = false};
      return {std::move(owner), true, wait.detail().empty()};
    }
    case pb::Wait::FILE_LOCK:
      return {Processes(scene, self, is_peer), true, false};
    case pb::Wait::PIPE_WRITE:
      return {
          Processes(scene, self,
                    [&](const Figure& other) { return is_peer(other) && IsBelow(other, self); }),
          true, false};
    case pb::Wait::PIPE_READ:
    case pb::Wait::POLL: {
      auto writers = Processes(scene, self, [&](const Figure& other) {
        return is_peer(other) && !IsBelow(self, other);
      });
      if (writers.empty()) return {AwaitedInPython(spot, children).spots};
      const bool certain = writers.size() == 1 && IsBelow(*writers[0].figure, self);
      return {std::move(writers), certain};
    }
    default:
      return AwaitedInPython(spot, children);
  }
}

struct End {
  Spot spot;
  bool busy;  // It waits for nobody.
};

End Follow(const Scene& scene, const Spot& spot, std::set<const pb::Thread*>& visited) {
  const Awaited awaited = AwaitedBy(scene, spot);
  std::vector<Spot> busy;
  std::vector<Spot> waiting;
  std::vector<Spot> fresh = awaited.spots;
  std::erase_if(fresh, [&](const Spot& next) { return !visited.insert(next.thread).second; });
  for (const Spot& next : fresh) {
    const End end = Follow(scene, next, visited);
    (end.busy ? busy : waiting).push_back(end.spot);
  }
  if (!busy.empty()) return {OddOneOut(busy), true};
  if (awaited.certain && !waiting.empty()) return {OddOneOut(waiting), false};
  return {spot, !awaited.waits};
}

}  // namespace

Spot FollowWaits(const Scene& scene, Spot start) {
  std::set<const pb::Thread*> visited = {start.thread};
  return Follow(scene, start, visited).spot;
}

Spot OddOneOut(const std::vector<Spot>& spots) {
  std::map<std::string_view, int> sharing;
  for (const Spot& spot : spots) ++sharing[spot.pose->likeness];
  return std::ranges::min(spots, {}, [&](const Spot& spot) {
    return std::tuple(spot.figure->process.stop_signal().empty(), spot.pose->lost,
                      spot.pose->communicating, sharing[spot.pose->likeness], spot.figure->rank);
  });
}

}  // namespace rankwatch
