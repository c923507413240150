#pragma once

#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "proto/control.pb.h"
#include "proto/worker.pb.h"
#include "runner/os/running_clock.h"
#include "runner/waiver/test_filter.h"
#include "runner/witness/model/agent_link.h"
#include "runner/witness/model/evidence_source.h"
#include "runner/witness/model/process_tree.h"
#include "runner/witness/model/session.h"

namespace rankwatch {

// Moves a worker's sessions from test to test, records that, and keeps the time limits.
class SessionLog {
 public:
  // `sources` are told of each test's edges.
  SessionLog(const pb::WorkerSpec& spec, ProcessTree& tree, AgentLink& agent_link,
             const EvidenceSources& sources)
      : spec_(spec),
        entry_(spec.entry()),
        transparent_(spec.transparent()),
        test_filter_(spec.sieve(), spec.entry()),
        agent_link_(agent_link),
        sources_(sources),
        living_(tree.Sessions()) {}

  // A `delegate` runs tests for the session around it, as a worker of pytest-xdist does.
  std::shared_ptr<Session> Open(TrackedProcess& process, Session::Kind kind, bool delegate = false);

  // Names what a death would now belong to, without starting a test.
  void Prepare(Session& session, const std::string& test, pb::Phase::Value phase);

  void Began(Session& session, const pb::SessionStarted& start);

  // Returns those of all the worker's tests that fall to other shards and jobs.
  std::set<std::string> Divide(const std::set<std::string>& ids);
  // Returns the ids of the tests that are not to run, and records why for those of the run.
  std::set<std::string> Vet(const Session& session, const pb::TestsCollected& tests);
  bool VetsTests() const { return !test_filter_.IsOpen(); }

  void Collected(Session& session, pb::TestsCollected tests);

  // The same for a list in parts, which an empty one ends; so a death leaves no half list. Throws
  // once they pass kMostNameBytes. A transparent worker must go on, so its list is cut there, and
  // the other tests become known as they start.
  static constexpr size_t kMostNameBytes = 512 * 1024UL * 1024;
  void CollectPart(Session& session, pb::TestsCollected part);

  void Start(Session& session, const std::string& test, pb::Phase::Value phase);

  // `tests` holds the session's own test alone; those around it are added here.
  void Fail(Session& session, pb::TestFailed failure);
  void Finish(Session& session, pb::TestFinished result);

  void GiveUp(const pb::TestsGivenUp& tests);
  void NoteUnfinished(const Session& session, const pb::WorkerMessage::Unfinished& unfinished);
  void EndFixture(const Session& session, const std::string& fixture);
  void ReachGate(Session& session);
  void LeaveGate(Session& session);

  // The framework ended in its orderly way.
  void Close(TrackedProcess& process, Session& session, pb::SessionFinished end = {});

  // Nothing more will be heard of the session, or with null of any. Unless it is an inner one, no
  // time limit can be kept from here on.
  void StandAside(Session* session, const std::string& reason);
  // Whether no session has been opened, and none is known to run unheard.
  bool AwaitsFirstSession() const { return !has_opened_ && !is_unwatched_; }

  // The process has ended.
  void Abandon(TrackedProcess& process);

  // The sessions whose processes live.
  const std::vector<std::shared_ptr<Session>>& Living() const { return living_; }

  struct Overrun {
    std::shared_ptr<Session> session;  // Null when none has been opened, or all have ended.
    double limit_s = 0;
  };

  // Call at each turn. Time limits count only the time in which the worker could run.
  void AdvanceClock(bool could_run);

  Nanos Now() const { return clock_.Last(); }
  // Rises whenever a session moves on.
  std::uint64_t Steps() const { return steps_; }

  // The time limit that will pass first, pytest-timeout's included. Empty when none is running.
  struct Countdown {
    double limit_s = 0;
    double left_s = 0;
  };
  std::optional<Countdown> NearestLimit() const;

  // The session whose test, or else whose file, is to answer for a stall.
  std::shared_ptr<Session> Latest() const;

  // Set once a test, or a stretch outside any test, has taken longer than it may.
  std::optional<Overrun> FindOverrun() const;

 private:
  void TellSources(TestEdge edge, const Session& session) const;
  void NoteProgress(const Session& session);
  double LimitOf(const Session& session) const;

  const pb::WorkerSpec& spec_;
  const pb::Entry& entry_;
  bool transparent_;
  TestFilter test_filter_;
  AgentLink& agent_link_;
  const EvidenceSources& sources_;
  std::vector<std::shared_ptr<Session>>& living_;
  std::uint64_t steps_ = 0;
  bool has_opened_ = false;
  bool is_unwatched_ = false;
  RunningClock clock_;
  Nanos last_progress_ = 0;  // On `clock_`.
};

}  // namespace rankwatch
