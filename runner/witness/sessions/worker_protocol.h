#pragma once

#include <deque>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "proto/worker.pb.h"
#include "runner/witness/model/process_tree.h"
#include "runner/witness/output/output_tail.h"
#include "runner/witness/sessions/message_lines.h"
#include "runner/witness/sessions/session_log.h"

namespace rankwatch {

// What one process says to its witness over one connection, and the answers. It does no I/O.
class WorkerProtocol {
 public:
  struct Parts {
    const pb::Welcome& welcome;  // For an outermost session.

    SessionLog& log;
    OutputTail& tail;
    AgentLink& agent_link;
  };

  WorkerProtocol(const Parts& parts, ProcessRef process)
      : parts_(parts), process_(std::move(process)) {}

  // Acts on the messages that `bytes` completes. `descriptors` came with them. What is no message
  // is passed over, with one note in the worker's log. Throws as SessionLog::CollectPart does.
  void Hear(std::string_view bytes, std::vector<Fd> descriptors = {});

  // What is to be sent back.
  std::string TakeAnswers() { return std::exchange(answers_, {}); }

  // Whether its messages come in a stream, and none has wanted an answer lately.
  bool Streams() const;

  // Lets the session go on if it waits at the gate.
  void OpenGate();

  const ProcessRef& Process() const { return process_; }

  // Whether the process waits for a Resume or a ReleaseResult.
  bool Waits() const { return pause_ != Pause::kNone || !held_.empty(); }

  // The session, once for each pause; else null. Resume then ends that pause, and otherwise does
  // nothing.
  std::shared_ptr<Session> TakePause();
  void Resume(const pb::Resumption& resumption);

  // Where the welcome acknowledges results, each is held back with all that follows it. That is the
  // last moment to tie what has happened to its test. TakeResult is true while one is held, and
  // ReleaseResult then records and acknowledges it.
  bool TakeResult() { return result_taken_ = !held_.empty(); }
  void ReleaseResult();

 private:
  enum class Pause { kNone, kAskedFor, kTaken };

  // What a framework's messages leave unsaid.
  struct Dialect {
    Session::Kind kind;
    pb::Phase::Value collecting;  // The phases that these two messages begin.
    pb::Phase::Value start;
    bool captures;  // Otherwise a test's output is the worker's since it started.
  };
  static constexpr Dialect kPytest = {Session::Kind::kPausing, pb::Phase::collection,
                                      pb::Phase::setup, true};
  static constexpr Dialect kUnittest = {Session::Kind::kPausing, pb::Phase::collection,
                                        pb::Phase::setup, false};
  static constexpr Dialect kListener = {Session::Kind::kRunningOn, pb::Phase::setup,
                                        pb::Phase::call, false};

  bool IsHeldBack(const pb::WorkerMessage& message) const;
  void Handle(pb::WorkerMessage& message);
  void HandleInSession(Session& session, pb::WorkerMessage& message);
  void LeaveOut(const std::set<std::string>& tests);
  void Greet(const pb::WorkerMessage::Hello& hello);
  void HearCaptured(Session& session, const pb::WorkerMessage::Captured& captured);

  Parts parts_;
  ProcessRef process_;
  MessageLines lines_;
  std::vector<Fd> descriptors_;       // The last that came.
  std::shared_ptr<Session> session_;  // Null before the hello.
  Dialect dialect_ = kPytest;
  Pause pause_ = Pause::kNone;
  std::deque<pb::WorkerMessage> held_;  // The first is a result.
  bool result_taken_ = false;
  size_t unanswered_ = 0;  // Messages since the last one that the process waited on.
  std::string answers_;
  std::set<std::string> to_share_;  // While the list comes in parts.
};

}  // namespace rankwatch
