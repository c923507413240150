#include "runner/witness/sessions/worker_protocol.h"

#include <gmock/gmock.h>

#include "tests/unit/witness/imagined_worker.h"

namespace rankwatch {
namespace {

using testing::HasSubstr;

class WorkerProtocolTest : public testing::Test {
 protected:
  void SetUp() override { Say(R"({"hello": {"session": "1.0"}})"); }

  void Say(const std::string& line) { protocol.Hear(line + "\n"); }

  ImaginedWorker worker;
  WorkerProtocol protocol = worker.Connect(worker.process);
};

TEST_F(WorkerProtocolTest, TakesAMessageCutAtAnyByte) {
  const std::string line = "{\"start\": \"a\\u0000\\n\\ud83d\\ude00\"}\n";
  for (size_t cut = 0; cut < line.size(); ++cut) {
    protocol.Hear(line.substr(0, cut));
    protocol.Hear(line.substr(cut));
  }
  const std::vector<pb::Event> started = worker.TakeEvents(pb::Event::kTestStarted);
  ASSERT_EQ(started.size(), line.size());
  for (const pb::Event& event : started)
    EXPECT_EQ(event.test_started().tests(0), std::string("a\0\n\U0001F600", 7));
}

TEST_F(WorkerProtocolTest, PassesOverALineThatIsTooLongAndSaysSo) {
  const std::string piece(1 << 20, ' ');
  protocol.Hear(R"({"start": "too long")");
  for (size_t size = 0; size < MessageLines::kLongest; size += piece.size()) protocol.Hear(piece);
  Say("}\n\xff no message\n{\"start\": \"next\"}");
  const std::vector<pb::Notice> notices = worker.TakeNotices();
  ASSERT_EQ(notices.size(), 2U);
  EXPECT_THAT(notices[0].output(), HasSubstr("passed over a line"));
  EXPECT_EQ(notices[1].event().test_started().tests(0), "next");
}

TEST_F(WorkerProtocolTest, KeepsAFailureInAPhaseThatItDoesNotKnow) {
  Say(R"({"failed": {"tests": ["a"], "phase": "lint", "message": "no", "newField": 1}})");
  EXPECT_EQ(worker.TakeEvents(pb::Event::kTestFailed).at(0).test_failed().message(), "no");
}

TEST_F(WorkerProtocolTest, RecordsAListOnlyWhenItIsWhole) {
  Say(R"({"collected": {"tests": [{"id": "a"}, {"id": "b"}]}})");
  Say(R"({"collected": {"tests": [{"id": "c"}]}})");
  EXPECT_EQ(worker.TakeNotices().size(), 0U);
  Say(R"({"collected": {"maxFailures": 2}})");
  const pb::TestsCollected list =
      worker.TakeEvents(pb::Event::kTestsCollected).at(0).tests_collected();
  ASSERT_EQ(list.tests_size(), 3);
  EXPECT_EQ(list.tests(2).id(), "c");
  EXPECT_EQ(list.max_failures(), 2);
}

TEST(SessionLog, RefusesTooManyNamesUnlessTheWorkerMustGoOn) {
  pb::TestsCollected part;
  part.add_tests()->set_id("1234");
  for (const bool transparent : {false, true}) {
    pb::WorkerSpec spec;
    spec.set_transparent(transparent);
    ImaginedWorker worker(spec);
    Session& session = *worker.log.Open(*worker.process, Session::Kind::kPausing);
    session.collected_bytes = SessionLog::kMostNameBytes - part.ByteSizeLong();
    worker.log.CollectPart(session, part);
    if (transparent) {
      worker.log.CollectPart(session, part);
    } else {
      EXPECT_THAT([&] { worker.log.CollectPart(session, part); },
                  testing::ThrowsMessage<std::runtime_error>(HasSubstr("limit of 512 MiB")));
    }
    EXPECT_EQ(session.collected.tests_size(), 1);
  }
}

TEST_F(WorkerProtocolTest, HearsTheRestOfACaptureWhoseStartWasCut) {
  Session& session = *worker.process->sessions.at(0);
  for (const auto& [heard, rest] : {std::pair(1006, "unheard"), {500, "heard unheard"}}) {
    session.captured.ForgetTail();
    session.capture_files[0].read = heard;
    Say(R"({"captured": {"out": "[1000 earlier bytes left out]\nheard unheard"}})");
    EXPECT_EQ(session.captured.Tail(), rest);
  }
}

TEST_F(WorkerProtocolTest, HoldsBackAnAcknowledgedResultWithAllThatFollowsIt) {
  worker.welcome.set_acknowledges_results(true);
  protocol.TakeAnswers();
  Say(R"({"finished": {"tests": ["a"]}})");
  Say(R"({"start": "b"})");
  Say(R"({"finished": {"tests": ["b"]}})");
  protocol.ReleaseResult();
  EXPECT_THAT(worker.TakeNotices(), testing::IsEmpty());
  for (const int events : {2, 1}) {
    EXPECT_TRUE(protocol.TakeResult());
    protocol.ReleaseResult();
    EXPECT_THAT(worker.TakeNotices(), testing::SizeIs(events));
    EXPECT_EQ(protocol.TakeAnswers(), "{}\n");
  }
  EXPECT_FALSE(protocol.Waits());
}

TEST_F(WorkerProtocolTest, EndsOnlyAPauseThatCameBeforeTheLook) {
  protocol.TakeAnswers();
  Say(R"({"pause": true})");
  protocol.Resume({});
  EXPECT_EQ(protocol.TakeAnswers(), "");
  EXPECT_TRUE(protocol.TakePause());
  EXPECT_FALSE(protocol.TakePause());
  protocol.Resume({});
  EXPECT_EQ(protocol.TakeAnswers(), "{}\n");
}

}  // namespace
}  // namespace rankwatch
