#include "runner/cluster/probing/survey.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "runner/probe/facts.h"
#include "runner/text/fact_names.h"

namespace rankwatch {
namespace {

constexpr const char* kVisibleDevices = "CUDA_VISIBLE_DEVICES";
constexpr int kMostProbesAtOnce = 4;  // On a node.

}  // namespace

Survey::Survey(const std::vector<pb::ProbeRequest>& requests, pb::Tier::Value tier,
               const Roster& roster, const SendOrder& send)
    : roster_(roster) {
  for (int agent = 0; agent < roster.Size(); ++agent) {
    if (roster.IsLost(agent)) continue;
    const pb::Hello& hello = roster.Hello(agent);
    auto node = std::ranges::find(nodes_, hello.host(), &Node::host);
    if (node == nodes_.end()) node = nodes_.insert(node, {.host = hello.host(), .agent = agent});
    for (const std::string& gpu : hello.gpus()) {
      if (std::ranges::count(node->gpus, gpu) == 0) node->gpus.push_back(gpu);
    }
  }
  // Gangs count down from -1, node by node.
  for (int gang = -1; Node & node : nodes_) {
    // A launcher may give each agent a part of the node.
    const bool shared_out = std::ssize(node.gpus) > roster.Hello(node.agent).gpus_size();
    for (pb::ProbeRequest request : requests) {
      if (shared_out && !request.env().contains(kVisibleDevices))
        (*request.mutable_env())[kVisibleDevices] = fmt::format("{}", fmt::join(node.gpus, ","));
      node.inquiries.emplace_back(std::move(request), Inquiry::Place{node.host, node.agent, gang--},
                                  tier, send);
    }
  }
  Tick();
}

void Survey::Hear(const pb::Notice& notice) {
  if (notice.gang() >= 0 || nodes_.empty() || nodes_[0].inquiries.empty()) return;
  const size_t index = -(notice.gang() + 1);
  const size_t each = nodes_[0].inquiries.size();
  if (index / each < nodes_.size()) nodes_[index / each].inquiries[index % each].Hear(notice);
}

void Survey::Tick() {
  for (Node& node : nodes_) Advance(node);
}

bool Survey::Done() const {
  return std::ranges::all_of(
      nodes_, [](const Node& node) { return std::ranges::all_of(node.inquiries, &Inquiry::Done); });
}

std::vector<pb::NodeFacts> Survey::Facts(const Censor& censor) const {
  std::vector<pb::NodeFacts> answers;
  for (const Node& node : nodes_) {
    for (const Inquiry& inquiry : node.inquiries) {
      pb::NodeFacts& answer = answers.emplace_back(inquiry.Facts());
      censor.HideInEvidence(answer);
      for (pb::Fact& found : *answer.mutable_facts()) {
        if (found.name() != fact::kGpu) continue;
        if (answer.key().empty() && node.gpus.empty() && found.presence() == pb::Presence::present)
          found = Undetermined(fact::kGpu, "NVML lists GPUs now, but listed none to the agent");
        found.set_number(node.gpus.size());
      }
    }
  }
  return answers;
}

void Survey::Advance(Node& node) {
  int running = 0;
  bool gpu_taken = false;  // In exclusive mode a GPU has room for one context.
  for (Inquiry& inquiry : node.inquiries) {
    if (inquiry.Done()) continue;
    if (roster_.IsLost(node.agent)) inquiry.GiveUp("the node's agent was lost");
    inquiry.Tick();
    if (!inquiry.Started() || inquiry.Done()) continue;
    ++running;
    gpu_taken = gpu_taken || inquiry.MakesCudaContext();
  }
  for (Inquiry& inquiry : node.inquiries) {
    if (running == kMostProbesAtOnce) return;
    if (inquiry.Started() || inquiry.Done() || (gpu_taken && inquiry.MakesCudaContext())) continue;
    inquiry.Start();
    ++running;
    gpu_taken = gpu_taken || inquiry.MakesCudaContext();
  }
}

}  // namespace rankwatch
