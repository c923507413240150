// The processes of a gang at the moment of a hang, and the thread that the others wait for.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "proto/report.pb.h"
#include "runner/verdict/hangs/pose.h"

namespace rankwatch {

struct Spot;

struct Figure {
  int worker = 0;
  int rank = 0;                    // Its own, or else its worker's.
  pb::Process process;             // Its threads may lack their stacks: see Scene::Portrait.
  std::vector<const Pose*> poses;  // One for each thread.

  Spot At(int index) const;
};

// One thread of a scene.
struct Spot {
  const Figure* figure = nullptr;
  const pb::Thread* thread = nullptr;
  const Pose* pose = nullptr;
};

class Scene {
 public:
  // Of each worker, the stacks that were taken nearest to `time`, and not before `since`.
  Scene(const GangRecord& gang, std::int64_t time, std::int64_t since);
  Scene(const Scene&) = delete;
  Scene& operator=(const Scene&) = delete;

  const std::vector<const Figure*>& FiguresOf(int worker) const;
  // Those that have a rank of their own.
  const std::vector<const Figure*>& RankedFigures() const { return ranked_; }
  const Figure* Find(int worker, int pid) const;
  const std::string& OutputOf(int worker) const;

  // The process with all its stacks.
  pb::Process Portrait(const Figure& figure) const;

  // The thread that runs the innermost test at or below process `pid`. Empty if it was not seen.
  std::optional<Spot> TestThread(int worker, int pid) const;

  // The thread of a process that runs its tests, or else its main one.
  static Spot MainThread(const Figure& figure);

  // Every thread, with like stacks merged: the one at `blamed` first, then those of `ranks`.
  std::vector<pb::StackGroup> Merge(const std::optional<Spot>& blamed,
                                    const std::vector<Spot>& ranks) const;

 private:
  void Add(const GangRecord& gang, int worker, const pb::Process& process, int without_thread = 0);
  // Ranks that a test forked have no rank in their environment, but have one in their recorder.
  void AddRecordedRanks(const GangRecord& gang);

  Poses poses_;
  std::multimap<std::pair<int, int>, const pb::PythonDump*> dumps_;  // By worker and pid.
  std::deque<Figure> figures_;
  std::map<int, std::vector<const Figure*>> by_worker_;
  std::vector<const Figure*> ranked_;
  std::map<int, std::string> outputs_;
};

}  // namespace rankwatch
