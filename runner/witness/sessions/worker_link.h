#pragma once

#include <filesystem>
#include <list>
#include <string>
#include <vector>

#include "proto/worker.pb.h"
#include "runner/witness/sessions/worker_protocol.h"

namespace rankwatch {

// The socket on which plugins, listeners and MPI stubs inside a worker's tree reach their witness.
// Nothing here blocks: a traced process that has stopped for a signal reads no answer until the
// witness attends to it.
class WorkerLink {
 public:
  struct Setup {
    std::filesystem::path socket;
    pb::Welcome welcome;  // For an outermost session.
    FindProcess find;     // A stranger is turned away.
  };

  // Throws when the socket cannot be made.
  WorkerLink(Setup setup, SessionLog& log, OutputTail& tail, AgentLink& agent_link);

  // Those to wait on.
  std::vector<int> Descriptors() const;

  // Drain is to be called then, in place of a wait on the descriptors. That is
  // so while an answer waits for room, and while messages come in a stream: waking the witness
  // for each would cost a trivial test a tenth of its time.
  Nanos RestsUntil() const;

  // Handles every message that has been written so far. Throws as WorkerProtocol::Hear does.
  void Drain();

  // The same, and reads what is new in the sessions' capture files.
  void DrainWithCaptures();

  void OpenGate();

  // Whether any process stands still until it is answered, at a pause or with a result.
  bool AnyWaits() const;

  struct Waiting {
    std::shared_ptr<Session> paused;  // One of those that have, or null.
    std::vector<ProcessRef> with_results;
  };

  // Those that wait now. Only they are answered by the next two: one that comes later may have
  // done more in the meantime.
  Waiting TakeWaiting();
  void ReleaseResults();
  void EndPauses(bool pause_each_time);

  // Records whatever a process that has ended had sent and was held back.
  void ReleaseResultsOf(const TrackedProcess& process);

 private:
  struct Connection {
    Fd socket;
    WorkerProtocol protocol;
    std::string answers;  // Empty once all are sent.
    size_t sent = 0;

    // Sends what there is room for. False while more is left.
    bool Answer();
  };

  // False once the connection has ended.
  bool Read(Connection& connection);

  Setup setup_;
  WorkerProtocol::Parts parts_;
  Fd listener_;
  std::list<Connection> connections_;
  Nanos streams_until_ = 0;
};

// Sends one message to the witness that RANKWATCH_SOCKET names, and returns when the witness is
// gone. Throws when there is none.
void TellWitnessAndWait(const pb::WorkerMessage& message);

}  // namespace rankwatch
