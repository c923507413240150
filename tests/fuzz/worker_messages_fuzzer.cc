// Whatever a process and its child send to their witness, the agent can read every notice, each
// answer is a line, and the failure that comes next is still recorded. The byte 1 in the input
// changes the speaker, 2 ends the child, and 3 lets a process that waits go on.
#include <array>
#include <cstdint>
#include <cstdlib>
#include <string_view>

#include "runner/witness/sessions/worker_protocol.h"
#include "tests/unit/witness/imagined_worker.h"

namespace rankwatch {
namespace {

pb::WorkerSpec SpecWithRules() {
  pb::WorkerSpec spec;
  spec.mutable_sieve()->add_filters("*test_*");
  spec.mutable_sieve()->add_excuses()->set_match("*slow*");
  spec.mutable_entry()->set_timeout_s(60);
  return spec;
}

void Converse(std::string_view input) {
  ImaginedWorker worker(SpecWithRules());
  worker.welcome.set_acknowledges_results(input.size() % 2 == 1);
  const ProcessRef child = worker.tree.Add(-2, worker.process);
  std::array protocols = {worker.Connect(worker.process), worker.Connect(child)};
  protocols[0].Hear("{\"hello\": {\"session\": \"first\"}}\n");
  for (size_t speaker = 0; !input.empty(); input.remove_prefix(1)) {
    const std::string_view bytes = input.substr(0, input.find_first_of("\1\2\3"));
    WorkerProtocol& protocol = protocols.at(speaker);
    protocol.Hear(bytes);
    const std::string answers = protocol.TakeAnswers();
    if (!answers.empty() && !answers.ends_with("}\n")) std::abort();
    pb::Event event;
    *event.mutable_time_limit_passed()->mutable_whereabouts() = child->Whereabouts();
    *event.mutable_time_limit_passed()->mutable_whereabouts()->mutable_interruption() +=
        worker.tail.Of(*child);
    worker.agent_link.Record(event);
    worker.log.FindOverrun();
    input.remove_prefix(bytes.size());
    if (input.empty()) break;
    if (input[0] == 1) speaker = 1 - speaker;
    if (input[0] == 2) worker.log.Abandon(*child);
    if (input[0] == 3 && protocol.TakePause()) protocol.Resume({});
    if (input[0] == 3 && protocol.TakeResult()) protocol.ReleaseResult();
    if (input[0] == 3) protocol.OpenGate();
  }
  protocols[0].Hear(R"(
{"hello": {"session": "first"}}
{"finished": {"tests": ["last"], "result": "FAILED"}}
)");
  while (protocols[0].TakeResult()) protocols[0].ReleaseResult();
  const std::vector<pb::Event> results = worker.TakeEvents(pb::Event::kTestFinished);
  if (results.empty() || results.back().test_finished().tests_size() != 1 ||
      results.back().test_finished().tests(0) != "last") {
    std::abort();
  }
}

}  // namespace
}  // namespace rankwatch

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, size_t size) {
  rankwatch::Converse({reinterpret_cast<const char*>(data), size});
  return 0;
}
