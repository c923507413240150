#include "runner/witness/sessions/worker_protocol.h"

#include <re2/re2.h>

#include <algorithm>

namespace rankwatch {
namespace {

constexpr std::string_view kEmptyAnswer = "{}\n";

// What follows the first `heard` bytes of a capture. Of a long one the plugin sends only the end,
// after a line that says how much it left out.
std::string_view UnheardPart(std::string_view capture, std::uint64_t heard) {
  static const LazyRE2 kMark = {R"(\[(\d+) earlier bytes left out\]\n)"};
  re2::StringPiece rest(capture.data(), capture.size());
  std::uint64_t left_out = 0;
  if (capture.starts_with('[') && RE2::Consume(&rest, *kMark, &left_out)) {
    heard = heard - std::min(heard, left_out) + (capture.size() - rest.size());
  }
  return capture.substr(std::min<std::uint64_t>(heard, capture.size()));
}

}  // namespace

void WorkerProtocol::Hear(std::string_view bytes, std::vector<Fd> descriptors) {
  if (!descriptors.empty()) descriptors_ = std::move(descriptors);
  const bool had_dropped = lines_.HasDropped();
  lines_.Read(bytes, [this](pb::WorkerMessage& message) {
    if (held_.empty() && !IsHeldBack(message)) return Handle(message);
    held_.push_back(std::move(message));
  });
  if (had_dropped || !lines_.HasDropped()) return;
  parts_.tail.PassOn("\n[rankwatch passed over a line that pid " + std::to_string(process_->pid) +
                     " wrote to its socket: it is no message, or is too long]\n");
}

bool WorkerProtocol::Streams() const {
  constexpr size_t kStream = 40;
  return unanswered_ >= kStream;
}

void WorkerProtocol::OpenGate() {
  if (!session_ || !session_->at_gate) return;
  parts_.log.LeaveGate(*session_);
  answers_ += kEmptyAnswer;
}

std::shared_ptr<Session> WorkerProtocol::TakePause() {
  if (pause_ != Pause::kAskedFor) return nullptr;
  pause_ = Pause::kTaken;
  return session_;
}

void WorkerProtocol::Resume(const pb::Resumption& resumption) {
  if (pause_ != Pause::kTaken) return;
  pause_ = Pause::kNone;
  answers_ += MessageLine(resumption);
}

void WorkerProtocol::ReleaseResult() {
  if (!std::exchange(result_taken_, false)) return;
  answers_ += kEmptyAnswer;
  do {
    Handle(held_.front());
    held_.pop_front();
  } while (!held_.empty() && !IsHeldBack(held_.front()));
}

bool WorkerProtocol::IsHeldBack(const pb::WorkerMessage& message) const {
  return parts_.welcome.acknowledges_results() && session_ &&
         (message.has_failed() || message.has_finished());
}

void WorkerProtocol::Handle(pb::WorkerMessage& message) {
  const bool waits = parts_.welcome.acknowledges_results() || message.has_pause() ||
                     message.has_gate() || message.has_hello();
  unanswered_ = waits ? 0 : unanswered_ + 1;
  if (message.has_hello()) {
    Greet(message.hello());
  } else if (message.has_world_rank() || message.has_daemon_wanted()) {
    process_->plumbing = true;
    pb::Notice notice;
    if (message.has_world_rank()) *notice.mutable_world_rank() = message.world_rank();
    if (message.has_daemon_wanted()) *notice.mutable_daemon_wanted() = message.daemon_wanted();
    parts_.agent_link.Send(notice);
  } else if (session_) {
    HandleInSession(*session_, message);
  }
}

void WorkerProtocol::HandleInSession(Session& session, pb::WorkerMessage& message) {
  SessionLog& log = parts_.log;
  switch (message.kind_case()) {
    case pb::WorkerMessage::kCaptureFiles:
      for (size_t i = 0; i < std::min(session.capture_files.size(), descriptors_.size()); ++i) {
        session.capture_files.at(i).file = std::move(descriptors_[i]);
      }
      return descriptors_.clear();
    case pb::WorkerMessage::kSessionStarted:
      return log.Began(session, message.session_started());
    case pb::WorkerMessage::kCollecting:
      return log.Prepare(session, message.collecting(), dialect_.collecting);
    case pb::WorkerMessage::kCandidates:
      return LeaveOut(log.Vet(session, message.candidates()));
    case pb::WorkerMessage::kToShare:
      if (message.to_share().ids().empty())
        return LeaveOut(log.Divide(std::exchange(to_share_, {})));
      return to_share_.insert(message.to_share().ids().begin(), message.to_share().ids().end());
    case pb::WorkerMessage::kCollected:
      return log.CollectPart(session, std::move(*message.mutable_collected()));
    case pb::WorkerMessage::kPause:
      pause_ = Pause::kAskedFor;
      return;
    case pb::WorkerMessage::kGate:
      log.ReachGate(session);
      if (!parts_.welcome.has_gate() && !parts_.welcome.in_step()) OpenGate();
      return;
    case pb::WorkerMessage::kStart:
      if (!dialect_.captures) parts_.tail.Worker().ForgetTail();
      return log.Start(session, message.start(), dialect_.start);
    case pb::WorkerMessage::kCaptured:
      return HearCaptured(session, message.captured());
    case pb::WorkerMessage::kLogged:
      return parts_.tail.HearCaptured(message.logged(), session, *process_);
    case pb::WorkerMessage::kOwnLimitS:
      session.own_limit_s = message.own_limit_s();
      session.own_limit_set = MonotonicNow();
      if (parts_.welcome.acknowledges_results() && session.own_limit_s > 0)
        answers_ += kEmptyAnswer;
      return;
    case pb::WorkerMessage::kMarkedLimitS:
      session.marked_limit_s = message.marked_limit_s();
      return;
    case pb::WorkerMessage::kFixtures:
      if (session.inner) return;
      session.StartFixture(message.fixtures().starting());
      session.fixtures = message.fixtures().in_use();
      session.holders = message.fixtures().holders();
      return;
    case pb::WorkerMessage::kUnfinished:
      return log.NoteUnfinished(session, message.unfinished());
    case pb::WorkerMessage::kFixtureEnded:
      return log.EndFixture(session, message.fixture_ended());
    case pb::WorkerMessage::kGivenUp:
      return log.GiveUp(message.given_up());
    case pb::WorkerMessage::kStoodAside:
      return log.StandAside(&session, message.stood_aside().reason());
    case pb::WorkerMessage::kFailed:
      return log.Fail(session, std::move(*message.mutable_failed()));
    case pb::WorkerMessage::kFinished:
      if (!dialect_.captures && message.finished().result() == pb::TestFinished::FAILED)
        message.mutable_finished()->mutable_output()->insert(0, parts_.tail.OfWorker());
      return log.Finish(session, std::move(*message.mutable_finished()));
    case pb::WorkerMessage::kInterrupted:
      session.interruption = message.interrupted();
      return;
    case pb::WorkerMessage::kSessionFinished:
      return log.Close(*process_, session, message.session_finished());
    default:
      return;
  }
}

void WorkerProtocol::LeaveOut(const std::set<std::string>& tests) {
  pb::Vetting vetting;
  vetting.mutable_leave_out()->Add(tests.begin(), tests.end());
  answers_ += MessageLine(vetting);
}

void WorkerProtocol::Greet(const pb::WorkerMessage::Hello& hello) {
  dialect_ = hello.gtest() ? kListener : hello.unittest() ? kUnittest : kPytest;
  const auto known = std::ranges::find(process_->sessions, hello.session(), &Session::token);
  session_ = known != process_->sessions.end()
                 ? *known
                 : parts_.log.Open(*process_, dialect_.kind, hello.delegate());
  session_->token = hello.session();
  pb::Welcome welcome = parts_.welcome;
  if (session_->inner) welcome.clear_selection();
  if (session_->inner) welcome.clear_timeout_mark_s();
  welcome.set_inner(session_->inner);
  welcome.set_vets_tests(!session_->inner && parts_.log.VetsTests());
  if (session_->outer) welcome.clear_in_step();
  answers_ += MessageLine(welcome);
}

void WorkerProtocol::HearCaptured(Session& session, const pb::WorkerMessage::Captured& captured) {
  for (size_t stream = 0; const std::string* text : {&captured.out(), &captured.err()}) {
    const std::uint64_t heard = std::exchange(session.capture_files.at(stream++).read, 0);
    parts_.tail.HearCaptured(UnheardPart(*text, heard), session, *process_);
  }
  ++session.capture_round;
  session.StartFixture("");
  if (session.in_test) session.phase = captured.next();
}

}  // namespace rankwatch
