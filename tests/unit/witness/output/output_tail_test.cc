#include "runner/witness/output/output_tail.h"

#include <gmock/gmock.h>

#include "tests/unit/witness/imagined_worker.h"

namespace rankwatch {
namespace {

TEST(OutputTail, MarksOnlyOutputThatWasCut) {
  ImaginedWorker worker;
  const std::string full(OutputTail::kMostWords, 'x');
  worker.tail.HearWorker(full, *worker.process);
  EXPECT_EQ(worker.tail.OfWorker(), full);
  worker.tail.HearWorker("end\xff", *worker.process);
  EXPECT_THAT(worker.tail.OfWorker(), testing::StartsWith("[earlier output left out]\nxxx"));
  EXPECT_THAT(worker.tail.OfWorker(), testing::EndsWith("xxxend\uFFFD"));
}

TEST(OutputTail, RecordsTheFirstAndTheLastOfAFloodOfKvLines) {
  pb::WorkerSpec spec;
  spec.add_log_patterns()->set_regex(R"(cache of (?P<tokens>\d+))");
  ImaginedWorker worker(spec);
  for (int line = 1; line <= 1500; ++line)
    worker.tail.HearWorker("cache of " + std::to_string(line) + "\n", *worker.process);
  EXPECT_EQ(worker.TakeEvents(pb::Event::kKvLine).size(), KvLog::kMostAtOnce);
  worker.tail.Of(*worker.process);
  const std::vector<pb::Event> last = worker.TakeEvents(pb::Event::kKvLine);
  ASSERT_EQ(last.size(), KvLog::kMostHeld);
  EXPECT_EQ(last.back().kv_line().tokens(), 1500U);
}

}  // namespace
}  // namespace rankwatch
