#include "runner/cluster/probing/node_probe.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "runner/probe/facts.h"
#include "runner/probe/probe_child.h"
#include "runner/text/fact_names.h"
#include "runner/text/phrases.h"
#include "runner/text/utf8.h"
#include "runner/verdict/causes/diagnosis.h"

namespace rankwatch {
namespace {

// For a wrapper such as `uv run` to start, and for a Python to import torch.
constexpr Nanos kPatienceWithPython = 180 * kSecond;
constexpr Nanos kPatienceWithCommunicator = 60 * kSecond;
constexpr Nanos kPatienceWithWitness = 20 * kSecond;

pb::Fact WitnessFact(const pb::WorkerStarted& started, pb::Tier::Value wanted) {
  pb::Fact fact = Present(fact::kWitness, pb::Tier::Value_Name(started.tier()),
                          fmt::format("{}", fmt::join(started.missing(), " ")));
  if (started.tier() == pb::Tier::passive && wanted != pb::Tier::passive) {
    fact.set_remedy(
        "allow ptrace: docker run --cap-add SYS_PTRACE, and kernel.yama.ptrace_scope at most 1");
  }
  return fact;
}

// " in ncclCommInitRank (libnccl.so.2)": where the thread left rankwatch's own code.
std::string CallPhrase(const pb::Process& process, int tid) {
  const auto& stack = ThreadOf(process, tid).native_stack();
  const auto own = std::ranges::find_if(
      stack, [](const pb::Frame& frame) { return frame.module().starts_with("rankwatch"); });
  if (own == stack.begin() || own == stack.end() || (own - 1)->function().empty()) return "";
  const pb::Frame& called = *(own - 1);
  if (called.module().starts_with("libc.")) return "";
  return fmt::format(" in {} ({})", called.function(), called.module());
}

}  // namespace

NodeProbe::NodeProbe(pb::ProbeRequest request, Place place, pb::Tier::Value tier, SendOrder send)
    : request_(std::move(request)), place_(std::move(place)), tier_(tier), send_(std::move(send)) {}

void NodeProbe::Start() {
  ++worker_;
  child_ = {};
  Enter(State::kProbing, std::max(kPatienceWithPython, ProbePatience()));
  pb::Order order;
  order.mutable_start()->set_tier(tier_);
  order.mutable_start()->set_listing(true);  // It runs no test, so no GPU evidence is gathered.
  pb::Entry& entry = *order.mutable_start()->mutable_entry();
  entry.set_name("probe");
  entry.set_ranks(1);
  for (std::string& word : ProbeCommand(request_, known_)) entry.add_command(std::move(word));
  entry.set_directory(request_.directory().empty() ? "." : request_.directory());
  *entry.mutable_env() = request_.env();
  *entry.mutable_drop_env() = request_.drop_env();
  Order(std::move(order));
}

void NodeProbe::Hear(const pb::Notice& notice) {
  if (done_ || notice.worker() != worker_) return;
  const pb::Event& event = notice.event();
  if (notice.has_output()) HearOutput(notice.output());
  if (event.has_worker_started()) Settle(WitnessFact(event.worker_started(), tier_));
  if (event.has_ending() && event.ending().has_signal() && child_.state == State::kProbing &&
      child_.fate.empty()) {
    if (const std::optional<Diagnosis> diagnosis = Diagnose(event.ending()))
      child_.fate =
          diagnosis->predicate + CallPhrase(event.ending().process(), event.ending().tid());
  }
  if (event.has_look() && child_.state == State::kLooking) {
    for (const pb::Process& process : event.look().processes())
      child_.fate += CallPhrase(process, process.pid());
    child_.deadline = 0;
  }
  if (event.has_worker_ended()) HearEnd(event.worker_ended());
}

void NodeProbe::Tick() {
  if (!Started() || done_ || MonotonicNow() < child_.deadline) return;
  pb::Order order;
  switch (child_.state) {
    case State::kProbing:
      child_.fate = "hung for " + SecondsPhrase(ToSeconds(child_.patience));
      order.set_look(pb::Look::BEFORE_TEARDOWN);
      Enter(State::kLooking, kPatienceWithWitness);
      return Order(order);
    case State::kLooking:
      order.set_tear_down(true);
      Enter(State::kEnding, kPatienceWithWitness);
      return Order(order);
    case State::kEnding:
      return HearEnd({});
  }
}

void NodeProbe::GiveUp(const std::string& why) {
  for (const std::string& name : FactsWanted(request_)) Settle(Undetermined(name, why));
  done_ = true;
}

bool NodeProbe::MakesCudaContext() const {
  return std::count(request_.facts().begin(), request_.facts().end(), fact::kGin) > 0;
}

pb::NodeFacts NodeProbe::Facts() const {
  pb::NodeFacts node;
  node.set_host(place_.host);
  node.set_key(request_.key());
  *node.mutable_gpus() = known_.gpus();
  for (const std::string& name : FactsWanted(request_)) {
    if (const pb::Fact* fact = FindFact(known_, name)) *node.add_facts() = *fact;
  }
  return node;
}

void NodeProbe::Order(pb::Order order) const {
  order.set_gang(place_.gang);
  order.set_worker(worker_);
  send_(place_.agent, order);
}

void NodeProbe::Enter(State state, Nanos patience) {
  child_.state = state;
  child_.patience = patience;
  child_.deadline = MonotonicNow() + patience;
}

void NodeProbe::HearOutput(std::string_view bytes) {
  constexpr size_t kLongestLine = 1 << 20;
  constexpr size_t kLongestQuote = 300;
  std::string& text = child_.partial_line.append(bytes);
  size_t start = 0;
  for (size_t end = 0; (end = text.find('\n', start)) != std::string::npos; start = end + 1) {
    const std::string_view line = std::string_view(text).substr(start, end - start);
    if (const std::optional<pb::NodeFacts> report = ReadProbeReport(line)) {
      HearReport(*report);
    } else if (!line.empty()) {
      child_.last_line = TextHead(line, kLongestQuote);
    }
  }
  text.erase(0, text.size() - start > kLongestLine ? text.size() : start);
}

void NodeProbe::HearReport(const pb::NodeFacts& report) {
  child_.last_line.clear();
  known_.mutable_gpus()->MergeFrom(report.gpus());
  for (const pb::Fact& fact : report.facts()) {
    if (fact.presence() == pb::Presence::not_probed) {
      child_.probing.insert(fact.name());
    } else {
      child_.probing.erase(fact.name());
      child_.answered = true;
      Settle(fact);
    }
  }
  if (child_.state != State::kProbing) return;
  child_.fate.clear();  // It was that of a process that the child has outlived.
  const bool by_python = !request_.programs().empty() || !request_.python().empty();
  Enter(State::kProbing,
        child_.probing.contains(fact::kGin) ? ProbePatience(kPatienceWithCommunicator)
        : child_.probing.contains(fact::kNccl) && by_python ? ProbePatience(kPatienceWithPython)
                                                            : ProbePatience());
}

void NodeProbe::HearEnd(const pb::WorkerEnded& end) {
  std::string why = "the probe " + child_.fate;
  if (end.has_error()) {
    why = "the probe failed: " + end.error();
  } else if (child_.fate.empty()) {
    why += end.has_fatal_signal() ? "died of " + end.fatal_signal()
                                  : fmt::format("exited with status {}", end.exit_code());
  }
  if (!child_.last_line.empty()) why += "; its last words: " + child_.last_line;
  for (const std::string& name : child_.probing) {
    const pb::Fact* nccl = name == fact::kGin ? FindFact(known_, fact::kNccl) : nullptr;
    pb::Fact fact = Undetermined(
        name, nccl ? fmt::format("in NCCL {} ({}), {}", nccl->value(), nccl->path(), why) : why);
    if (child_.state != State::kProbing)
      fact.set_remedy("if it is only slow, set RANKWATCH_PROBE_TIMEOUT to more seconds");
    Settle(fact);
  }
  const bool more = std::cmp_less(known_.facts_size(), FactsWanted(request_).size());
  if (more && (child_.answered || !child_.probing.empty())) return Start();
  GiveUp(why);
}

void NodeProbe::Settle(const pb::Fact& fact) {
  if (FindFact(known_, fact.name()) == nullptr) *known_.add_facts() = fact;
}

}  // namespace rankwatch
