#include "runner/witness/witness.h"

#include <fcntl.h>
#include <spdlog/spdlog.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>
#include <numeric>

#include "proto/log_notice.h"
#include "runner/os/log.h"
#include "runner/os/signals.h"
#include "runner/text/utf8.h"
#include "runner/witness/worker_supervisor.h"

namespace rankwatch {
namespace {

std::optional<pb::WorkerSpec> AwaitSpec(Channel& agent) {
  std::optional<std::string_view> message;
  while (!(message = agent.TakeView())) {
    if (agent.Fill(true) == Received::kEnd) return std::nullopt;
  }
  pb::Order order;
  if (!order.ParseFromArray(message->data(), static_cast<int>(message->size())) ||
      !order.has_start())
    return std::nullopt;
  return std::move(*order.mutable_start());
}

}  // namespace

void RunWitness(Channel& agent) {
  // Signals meant for the worker or the job must not end the one who reports on them.
  std::vector<int> all(NSIG - 1);
  std::iota(all.begin(), all.end(), 1);
  SignalQueue signals(all);
  signal(SIGCHLD, SIG_DFL);
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  prctl(PR_SET_NAME, "rankwatch");

  const std::optional<pb::WorkerSpec> spec = AwaitSpec(agent);
  if (!spec) return;
  if (!spec->transparent()) {
    // MPI_Init leaves sockets open across exec.
    for (const int fd : NumberedEntries("/proc/self/fd")) {
      if (fd > STDERR_FILENO) fcntl(fd, F_SETFD, FD_CLOEXEC);
    }
  }
  fcntl(agent.Descriptor(), F_SETFD, FD_CLOEXEC);
  AgentLink agent_link(agent, spec->clock_offset_ns());
  const LogRoute log([&](bool is_warning, std::string_view text) {
    if (agent.Descriptor() >= 0) agent_link.Send(LogNotice(is_warning, ValidText(text)));
  });
  try {
    WorkerSupervisor(*spec, agent, agent_link, signals).Run();
  } catch (const std::exception& error) {
    spdlog::warn("the witness gives up: {}", error.what());
    pb::Event event;
    event.mutable_worker_ended()->set_error(ValidText(error.what()));
    agent_link.Record(std::move(event));
    agent.Flush();
  }
}

}  // namespace rankwatch
