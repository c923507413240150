#pragma once

#include <future>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "runner/os/channel.h"
#include "runner/witness/sessions/worker_protocol.h"

namespace rankwatch {

// The parts of a witness that follow what a worker says and prints, around a process that does not
// exist. For tests and fuzzers.
class ImaginedWorker {
  std::pair<Fd, Fd> sockets_ = MakeSocketPair();
  Channel to_agent_{std::move(sockets_.first)};
  Channel from_witness_{std::move(sockets_.second)};

 public:
  explicit ImaginedWorker(pb::WorkerSpec worker_spec = {}) : spec(std::move(worker_spec)) {}

  WorkerProtocol Connect(const ProcessRef& from) {
    return WorkerProtocol({welcome, log, tail, agent_link}, from);
  }

  // Those sent since the last call. Throws if the agent could not have read one.
  std::vector<pb::Notice> TakeNotices() {
    agent_link.Send({});
    const auto sending = std::async(std::launch::async, [this] { to_agent_.Flush(); });
    std::vector<std::string> messages;
    while (messages.empty() || !messages.back().empty()) {
      from_witness_.Fill(true);
      while (const auto message = from_witness_.TakeView()) messages.emplace_back(*message);
    }
    sending.wait();
    std::vector<pb::Notice> notices(messages.size() - 1);
    for (size_t i = 0; i < notices.size(); ++i) {
      if (!notices[i].ParseFromString(messages[i])) throw std::runtime_error("unreadable notice");
    }
    return notices;
  }

  // The same, of one kind of event.
  std::vector<pb::Event> TakeEvents(pb::Event::KindCase kind) {
    std::vector<pb::Event> events;
    for (const pb::Notice& notice : TakeNotices()) {
      if (notice.event().kind_case() == kind) events.push_back(notice.event());
    }
    return events;
  }

  pb::WorkerSpec spec;
  pb::Welcome welcome;
  AgentLink agent_link{to_agent_, 0};
  ProcessTree tree{agent_link};
  ProcessRef process = tree.Add(-1, nullptr);
  EvidenceSources sources;
  SessionLog log{spec, tree, agent_link, sources};
  OutputTail tail{spec, tree, agent_link, sources};
};

}  // namespace rankwatch
