#include "runner/cluster/agent/agent.h"

#include <sched.h>
#include <spdlog/spdlog.h>
#include <unistd.h>

#include "runner/cluster/link/network.h"
#include "runner/cluster/link/node_clocks.h"
#include "runner/os/host_name.h"
#include "runner/probe/gpus.h"
#include "runner/text/utf8.h"

namespace rankwatch {
namespace {

// mpirun pins each rank to a core or a socket; its daemon has all that the job may use.
void AddLaunchersCpus(pb::WorkerSpec& spec) {
  cpu_set_t cpus;
  if (sched_getaffinity(LauncherDaemon(), sizeof cpus, &cpus) != 0) return;
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (CPU_ISSET(cpu, &cpus)) spec.add_cpus(cpu);
  }
}

}  // namespace

pb::Hello Introduce(bool to_other_nodes) {
  pb::Hello hello;
  hello.set_host(ValidText(HostName()));
  hello.set_clock(MonotonicClockName());
  if (to_other_nodes) hello.set_address(ReachableAddress());
  for (const std::string& gpu : AllottedGpus()) hello.add_gpus(ValidText(gpu));
  hello.set_has_all_gpus(std::getenv("CUDA_VISIBLE_DEVICES") == nullptr);
  return hello;
}

Agent::Agent(const StartupState& startup, Tell tell) : startup_(startup), tell_(std::move(tell)) {}

void Agent::Obey(const pb::Order& order) {
  pb::Notice answer;
  answer.set_gang(order.gang());
  switch (order.kind_case()) {
    case pb::Order::kStart:
      return Start(order);
    case pb::Order::kFindPort:
      answer.set_port(FindFreePort());
      return tell_(answer);
    case pb::Order::kPingNs:
      answer.mutable_pong()->set_ping_ns(order.ping_ns());
      answer.mutable_pong()->set_monotonic_ns(MonotonicNow());
      return tell_(answer);
    case pb::Order::kClockOffsetNs:
      clock_offset_ = order.clock_offset_ns();
      for (auto& [key, worker] : workers_) worker.witness->Send(order);
      return;
    case pb::Order::kFinish:
      finish_ = order.finish();
      return TearDown();
    default:
      const auto found = workers_.find({order.gang(), order.worker()});
      if (found == workers_.end()) return;
      if (order.has_give_up()) return found->second.witness->GiveUp(order.give_up());
      found->second.witness->Send(order);
  }
}

std::vector<pollfd> Agent::Requests() const {
  std::vector<pollfd> requests;
  requests.reserve(workers_.size());
  for (const auto& [key, worker] : workers_) requests.push_back(worker.witness->Request());
  return requests;
}

void Agent::ReadWitnesses() {
  for (auto& [key, worker] : workers_) {
    for (pb::Notice& notice : worker.witness->Read()) {
      if (const pb::WorkerEnded& end = notice.event().worker_ended(); end.has_error())
        spdlog::warn("gang {}, worker {} has ended: {}", key.first, key.second, end.error());
      notice.set_gang(key.first);
      notice.set_worker(key.second);
      tell_(std::move(notice));
    }
  }
  std::erase_if(workers_, [](const auto& worker) { return worker.second.witness->Ended(); });
}

void Agent::TearDown() {
  pb::Order order;
  order.set_tear_down(true);
  for (auto& [key, worker] : workers_) worker.witness->Send(order);
}

void Agent::Start(const pb::Order& order) {
  spdlog::info("starting the witness of gang {}, worker {}", order.gang(), order.worker());
  pb::WorkerSpec spec = order.start();
  spec.set_clock_offset_ns(clock_offset_);
  const std::optional<Launcher>& launcher = startup_.launcher;
  if (launcher && launcher->kind == Launcher::Kind::kMpirun) AddLaunchersCpus(spec);
  try {
    Worker worker;
    Environment environment = WorkerEnvironment(startup_.environment, launcher.has_value(), spec);
    // Open MPI leaves its segments behind when a rank is killed.
    if (spec.entry().wireup() == pb::Wireup::mpi && access("/dev/shm", W_OK) == 0) {
      worker.shared_memory = std::make_unique<ScratchFolder>("/dev/shm");
      environment.emplace("OMPI_MCA_btl_vader_backing_directory", worker.shared_memory->Path());
    }
    startup_.PassOn(environment, spec);
    worker.witness = std::make_unique<WitnessProcess>(spec.transparent());
    worker.witness->Start(std::move(spec));
    workers_[{order.gang(), order.worker()}] = std::move(worker);
  } catch (const std::exception& error) {
    spdlog::warn("the witness cannot be started: {}", error.what());
    pb::Notice notice;
    notice.set_gang(order.gang());
    notice.set_worker(order.worker());
    notice.mutable_event()->mutable_worker_ended()->set_error(ValidText(error.what()));
    tell_(notice);
  }
}

}  // namespace rankwatch
