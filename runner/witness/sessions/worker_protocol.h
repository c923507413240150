#pragma once

#include <functional>
#include <memory>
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
    // If the welcome asks to wait for it: the last moment to tie what happened to its test.
    std::function<void(const TrackedProcess&)> before_each_result;
    SessionLog& log;
    OutputTail& tail;
    AgentLink& agent_link;
  };

  WorkerProtocol(Parts parts, ProcessRef process)
      : parts_(std::move(parts)), process_(std::move(process)) {}

  // Acts on the messages that `bytes` completes. `descriptors` came with them. What is no message
  // is passed over, with one note in the worker's log. Throws as SessionLog::CollectPart does.
  void Hear(std::string_view bytes, std::vector<Fd> descriptors = {});

  // What is to be sent back.
  std::string TakeAnswers() { return std::exchange(answers_, {}); }

  // Whether its messages come in a stream, and none has wanted an answer lately.
  bool Streams() const;

  // Lets the session go on if it waits at the gate.
  void OpenGate();

  // True once for each pause. Resume then ends that pause, and otherwise does nothing.
  bool TakePause();
  void Resume(const pb::Resumption& resumption);

 private:
  enum class Pause { kNone, kAskedFor, kTaken };

  // What a framework's messages leave unsaid.
  struct Dialect {
    Session::Kind kind;
    pb::Phase::Value collecting;  // The phases that these two messages begin.
    pb::Phase::Value start;
    bool captures;  // Otherwise a test's output is the worker's since it started.
  };
  static constexpr Dialect kPytest = {Session::Kind::kPytest, pb::Phase::collection,
                                      pb::Phase::setup, true};
  static constexpr Dialect kListener = {Session::Kind::kGtest, pb::Phase::setup, pb::Phase::call,
                                        false};

  void Handle(pb::WorkerMessage& message);
  void HandleInSession(Session& session, pb::WorkerMessage& message);
  void Greet(const pb::WorkerMessage::Hello& hello);
  void HearCaptured(Session& session, const pb::WorkerMessage::Captured& captured);
  void PrecedeResult();

  Parts parts_;
  ProcessRef process_;
  MessageLines lines_;
  std::vector<Fd> descriptors_;       // The last that came.
  std::shared_ptr<Session> session_;  // Null before the hello.
  Dialect dialect_ = kPytest;
  Pause pause_ = Pause::kNone;
  size_t unanswered_ = 0;  // Messages since the last one that the process waited on.
  std::string answers_;
};

}  // namespace rankwatch
