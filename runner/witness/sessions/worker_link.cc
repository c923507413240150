#include "runner/witness/sessions/worker_link.h"

#include <sys/socket.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>

#include "runner/os/unix_socket.h"
#include "runner/witness/sessions/worker_setup.h"

namespace rankwatch {

WorkerLink::WorkerLink(Setup setup, SessionLog& log, OutputTail& tail, AgentLink& agent_link)
    : setup_(std::move(setup)),
      parts_{setup_.welcome, log, tail, agent_link},
      listener_(ListenAt(setup_.socket)) {}

std::vector<int> WorkerLink::Descriptors() const {
  std::vector<int> descriptors = {listener_.Get()};
  for (const Connection& connection : connections_) descriptors.push_back(connection.socket.Get());
  return descriptors;
}

Nanos WorkerLink::RestsUntil() const {
  constexpr Nanos kRest = kMillisecond * 2 / 5;  // Short, since a pause may come meanwhile.
  const auto owes = [](const Connection& connection) { return !connection.answers.empty(); };
  const Nanos end = MonotonicNow() + kRest;
  return std::ranges::any_of(connections_, owes) ? end : std::min(end, streams_until_);
}

void WorkerLink::Drain() {
  // Older connections first: what an outer session said precedes the inner one's hello.
  connections_.remove_if(
      [&](Connection& connection) { return !Read(connection) && !connection.protocol.Waits(); });
  while (Fd socket = Accept(listener_.Get())) {
    if (ProcessRef process = setup_.find(PeerOf(socket.Get())))
      connections_.push_back({std::move(socket), WorkerProtocol(parts_, std::move(process))});
  }
}

void WorkerLink::DrainWithCaptures() {
  constexpr std::uint64_t kMostAtOnce = 8 * 1024UL * 1024;
  Drain();
  for (const auto& session : std::vector(parts_.log.Living())) {
    for (Session::CaptureFile& capture : session->capture_files) {
      const std::uint64_t size = RegularFileSize(capture.file.Get()).value_or(0);
      if (size <= capture.read) continue;
      const std::uint64_t start = size - std::min(size - capture.read, kMostAtOnce);
      const std::string bytes = ReadAt(capture.file.Get(), start, size - start);
      // pytest may have emptied the file and begun to fill it again. If so it has said so by now.
      const int round = session->capture_round;
      Drain();
      const ProcessRef process = setup_.find(session->pid);
      if (round != session->capture_round || !process) continue;
      capture.read = start + bytes.size();
      parts_.tail.HearCaptured(bytes, *session, *process);
    }
  }
}

void WorkerLink::OpenGate() {
  for (Connection& connection : connections_) {
    connection.protocol.OpenGate();
    connection.Answer();
  }
}

bool WorkerLink::AnyWaits() const {
  return std::ranges::any_of(connections_, &WorkerProtocol::Waits, &Connection::protocol);
}

WorkerLink::Waiting WorkerLink::TakeWaiting() {
  Waiting waiting;
  for (Connection& connection : connections_) {
    if (auto session = connection.protocol.TakePause()) waiting.paused = std::move(session);
    if (connection.protocol.TakeResult())
      waiting.with_results.push_back(connection.protocol.Process());
  }
  return waiting;
}

void WorkerLink::ReleaseResults() {
  for (Connection& connection : connections_) {
    connection.protocol.ReleaseResult();
    connection.Answer();
  }
}

void WorkerLink::EndPauses(bool pause_each_time) {
  pb::Resumption resumption;
  resumption.set_pause_each_time(pause_each_time);
  for (Connection& connection : connections_) {
    connection.protocol.Resume(resumption);
    connection.Answer();
  }
}

void WorkerLink::ReleaseResultsOf(const TrackedProcess& process) {
  for (Connection& connection : connections_) {
    WorkerProtocol& protocol = connection.protocol;
    while (protocol.Process().get() == &process && protocol.TakeResult()) protocol.ReleaseResult();
  }
}

bool WorkerLink::Connection::Answer() {
  answers += protocol.TakeAnswers();
  if (answers.empty()) return true;
  while (sent < answers.size()) {
    const ssize_t taken =
        send(socket.Get(), &answers[sent], answers.size() - sent, MSG_DONTWAIT | MSG_NOSIGNAL);
    if (taken < 0 && errno == EAGAIN) return false;
    sent = taken < 0 ? answers.size() : sent + taken;
  }
  std::string().swap(answers);
  sent = 0;
  return true;
}

bool WorkerLink::Read(Connection& connection) {
  // More than the socket holds, so all that was written before this call; yet a busy writer cannot
  // keep the witness here.
  constexpr int kMostReads = 512;
  constexpr Nanos kLongestGap = 2 * kMillisecond;  // Between the messages of a trivial test.
  // A process that waits for an answer says nothing meanwhile.
  for (int reads = 0; connection.Answer() && reads < kMostReads; ++reads) {
    std::string bytes;
    std::vector<Fd> descriptors;
    const Received got = Receive(connection.socket.Get(), false, bytes, &descriptors);
    if (got != Received::kSome) return got == Received::kNothingYet;
    connection.protocol.Hear(bytes, std::move(descriptors));
    streams_until_ = connection.protocol.Streams() ? MonotonicNow() + kLongestGap : 0;
  }
  return true;
}

void TellWitnessAndWait(const pb::WorkerMessage& message) {
  const char* path = std::getenv(kSocketVariable);
  const Fd socket = ConnectTo(path ? path : "");
  SendAll(socket.Get(), MessageLine(message));
  std::string ignored;
  while (Receive(socket.Get(), true, ignored) != Received::kEnd) {
  }
}

}  // namespace rankwatch
