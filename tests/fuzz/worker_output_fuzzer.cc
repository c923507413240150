// Any bytes as a worker's output, read for GoogleTest's lines, NCCL's warnings, KV-cache lines and
// faulthandler's dumps. The agent can read every notice, and only a listed test that has started
// gets a result.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <string_view>

#include "runner/witness/sessions/gtest_lines.h"
#include "runner/witness/sources/nccl/nccl_line.h"
#include "runner/witness/sources/nccl/nccl_tally.h"
#include "tests/unit/witness/imagined_worker.h"

namespace rankwatch {
namespace {

void Require(bool holds) {
  if (!holds) std::abort();
}

pb::WorkerSpec SpecOfABinary() {
  pb::WorkerSpec spec;
  for (const char* id : {"A.b", "A.b c", "A.two\nlines", "P/A.b/0"}) spec.add_known_tests(id);
  spec.add_log_patterns()->set_regex(R"(KV (?P<size>\S*) ?(?P<unit>\S*) \((?P<tokens>.*)\))");
  return spec;
}

void ReadAsNccl(std::string_view output, ImaginedWorker& worker) {
  std::vector<NcclLine> expected = SplitNcclLines(output);
  std::erase_if(expected, [](const NcclLine& line) { return line.message.empty() || !line.pid; });
  const std::vector<NcclLine> warnings = FindNcclWarnings(output);
  Require(std::ranges::equal(warnings, expected, {}, &NcclLine::text, &NcclLine::text));
  NcclTally tally(worker.agent_link);
  for (const NcclLine& line : warnings) {
    pb::NcclWarning warning;
    warning.set_text(line.message + line.site);
    tally.Add(warning, worker.process->Whereabouts());
  }
  tally.Flush();
}

void Print(std::string_view output) {
  ImaginedWorker worker(SpecOfABinary());
  ReadAsNccl(output, worker);
  worker.tail.HearWorker(output, *worker.process);
  GtestLines gtest(worker.spec, *worker.process, worker.log);
  for (size_t size = 0; !output.empty(); output.remove_prefix(size)) {
    size = std::min(output.find('\n'), output.size() - 1) + 1;
    gtest.Read(output.substr(0, size));
  }
  pb::Event look;
  look.mutable_look()->set_last_output(worker.tail.Of(*worker.process));
  if (const std::optional<FaulthandlerDump> dump = worker.tail.FindDump(worker.process->pid)) {
    Require(!dump->current || *dump->current < dump->threads.size());
    look.mutable_look()->add_processes()->mutable_threads()->Add(dump->threads.begin(),
                                                                 dump->threads.end());
  }
  worker.agent_link.Record(look);

  std::string running;
  for (const pb::Notice& notice : worker.TakeNotices()) {
    const pb::Event& event = notice.event();
    if (event.has_test_started()) running = event.test_started().tests(0);
    if (!event.has_test_finished()) continue;
    Require(std::ranges::count(worker.spec.known_tests(), running) == 1);
    Require(event.test_finished().tests(0) == std::exchange(running, ""));
    Require(std::isfinite(event.test_finished().duration_s()));
  }
}

}  // namespace
}  // namespace rankwatch

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, size_t size) {
  rankwatch::Print({reinterpret_cast<const char*>(data), size});
  return 0;
}
