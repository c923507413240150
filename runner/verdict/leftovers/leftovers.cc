#include "runner/verdict/leftovers/leftovers.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <cmath>

#include "runner/text/phrases.h"

namespace rankwatch {

namespace {

struct EarlierCause {
  std::vector<std::string> evidence;
  std::string test;
};

bool ComplainsOf(const std::string& words, pb::Obstacle::Kind kind) {
  static const LazyRE2 kPort = {
      R"((?i)already in use|EADDRINUSE|Errno 98|port \d+ is (not available|taken|busy))"};
  static const LazyRE2 kFile = {R"(FileExistsError|File exists|EEXIST)"};
  // At the limit the kernel drops a descriptor that is passed, and no error says why.
  return kind == pb::Obstacle::DESCRIPTORS ||
         RE2::PartialMatch(words, kind == pb::Obstacle::PORT ? *kPort : *kFile);
}

std::string ObstaclePhrase(const pb::Obstacle& obstacle) {
  std::string phrase = obstacle.detail();
  if (obstacle.pid() != 0) phrase += " " + ProcessPhrase(obstacle.pid(), obstacle.command());
  if (obstacle.outside())
    phrase +=
        obstacle.pid() != 0 ? ", which is outside this worker" : " a process outside this job";
  if (obstacle.earlier_test().empty()) return phrase;
  return phrase +
         (obstacle.kind() == pb::Obstacle::DESCRIPTORS ? "; the most were left open by "
                                                       : ", left by ") +
         obstacle.earlier_test();
}

// `words` are all that the failure says. Tests also try ports and names that they know to be taken.
EarlierCause CauseInObstacles(const GangRecord& gang, const std::string& test, std::string words) {
  EarlierCause cause;
  if (!gang.evidence.Has(pb::Event::kObstacle)) return cause;
  const Evidence::Events events = gang.EvidenceOf(test);
  for (const pb::Event& event : events) words += event.traceback().text();
  for (const pb::Event& event : events) {
    const pb::Obstacle& obstacle = event.obstacle();
    if (obstacle.test() != test) continue;
    const bool complains = ComplainsOf(words, obstacle.kind());
    const std::string phrase = ObstaclePhrase(obstacle);
    if ((complains || !obstacle.earlier_test().empty()) &&
        std::ranges::count(cause.evidence, phrase) == 0)
      cause.evidence.push_back(phrase);
    if (complains && cause.test.empty()) cause.test = obstacle.earlier_test();
  }
  return cause;
}

// Of another test, and there before `time`.
const pb::Event* LeftEarlier(const GangRecord& gang, int worker, const std::string& test,
                             std::int64_t time, const auto& wanted) {
  for (auto one = gang.left_behind.lower_bound({worker, 0});
       one != gang.left_behind.end() && one->first.first == worker; ++one) {
    const pb::Event& event = one->second;
    if (event.left_behind().test() != test && event.time_ns() <= time &&
        wanted(event, event.left_behind().leftover()))
      return &event;
  }
  return nullptr;
}

void AddAlarm(const GangRecord& gang, int worker, int pid, const std::string& test,
              std::int64_t time, EarlierCause& cause) {
  constexpr double kLongestDelayS = 0.5;
  const pb::Event* alarm =
      LeftEarlier(gang, worker, test, time, [&](const pb::Event& event, const pb::Leftover& left) {
        return left.kind() == pb::Leftover::alarm && left.pid() == pid &&
               std::abs(Seconds(time - event.time_ns()) - left.due_s()) < kLongestDelayS;
      });
  if (!alarm) return;
  cause.test = alarm->left_behind().test();
  cause.evidence.push_back("an alarm was due just then, which " + cause.test + " had set");
}

// `tid` of `process` has died or hung, or has sent the fatal signal.
void AddLeftCulprit(const GangRecord& gang, const Incident& root, int pid, int tid,
                    const Stack& python, EarlierCause& cause) {
  // A pool's thread does the running test's work.
  const bool is_of_pool = std::ranges::any_of(python, [](const pb::Frame& frame) {
    return frame.file().ends_with("/concurrent/futures/thread.py") ||
           frame.file().ends_with("/multiprocessing/pool.py") ||
           frame.file().ends_with("/process_executor.py") ||
           frame.file().ends_with("/concurrent/futures/process.py");
  });
  const std::string test = root.Tests().empty() ? "" : root.Tests()[0];
  const pb::Event* left = LeftEarlier(
      gang, root.worker, test, root.time, [&](const pb::Event& /*event*/, const pb::Leftover& one) {
        return one.pid() == pid && (one.kind() == pb::Leftover::process ||
                                    (one.kind() == pb::Leftover::thread && one.tid() == tid));
      });
  if (!left || is_of_pool) return;
  const pb::Leftover& leftover = left->left_behind().leftover();
  cause.test = left->left_behind().test();
  cause.evidence.push_back(fmt::format("{} was left running by {}",
                                       leftover.kind() == pb::Leftover::thread
                                           ? fmt::format("thread {} ({})", tid, leftover.name())
                                           : fmt::format("pid {}", pid),
                                       cause.test));
}

}  // namespace

std::unordered_map<std::string, std::vector<pb::Leftover>> LeftoversOf(const GangRecord& gang) {
  std::unordered_map<std::string, std::vector<pb::Leftover>> all;
  for (const auto& [key, event] : gang.left_behind) {
    const pb::LeftBehind& left = event.left_behind();
    if (left.leftover().kind() == pb::Leftover::alarm) continue;
    pb::Leftover& leftover = all[left.test()].emplace_back(left.leftover());
    leftover.set_rank(gang.Worker(key.first).start.rank());
    if (leftover.kind() == pb::Leftover::process)
      leftover.set_name(CalledBy(leftover.name(), left.command()));
  }
  return all;
}

void AddObstacles(const GangRecord& gang, pb::TestResult& result) {
  const TestRecord* test = gang.Test(result.id());
  const pb::Event* failure = test ? test->FirstFailure() : nullptr;
  if (!failure || test->started == 0) return;
  EarlierCause cause =
      CauseInObstacles(gang, result.id(), result.message() + result.details() + result.output());
  AddAlarm(gang, failure->worker(), failure->test_failed().pid(), result.id(), failure->time_ns(),
           cause);
  result.mutable_evidence()->Add(cause.evidence.begin(), cause.evidence.end());
  result.set_earlier_test(cause.test);
}

void AddEarlierTest(const GangRecord& gang, const Incident& root, pb::Finding& finding) {
  const std::string test = root.Tests().empty() ? "" : root.Tests()[0];
  EarlierCause cause =
      test.empty() ? EarlierCause{}
                   : CauseInObstacles(gang, test, root.diagnosis.predicate + root.last_output);
  const pb::Signal& signal = root.ending ? root.ending->signal() : pb::Signal::default_instance();
  const pb::Sender& sender = signal.sender();
  if (signal.name() == "SIGALRM" && !signal.has_sender()) {
    AddAlarm(gang, root.worker, root.process.pid(), test, root.time, cause);
  } else if (sender.relation() > pb::Sender::SELF) {
    AddLeftCulprit(gang, root, sender.pid(), sender.tid(), sender.python_stack(), cause);
  } else {
    AddLeftCulprit(gang, root, root.process.pid(), root.tid, root.Thread().python_stack(), cause);
  }
  finding.mutable_evidence()->Add(cause.evidence.begin(), cause.evidence.end());
  if (!cause.test.empty()) finding.set_earlier_test(cause.test);
}

}  // namespace rankwatch
