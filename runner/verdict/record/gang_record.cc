#include "runner/verdict/record/gang_record.h"

#include <algorithm>
#include <utility>

namespace rankwatch {
namespace {

void NoteSessionEnd(const pb::SessionFinished& end, WorkerRecord& worker) {
  worker.session_status = end.exit_status();
  worker.broken_off = end.broken_off();
  if (end.has_coverage()) worker.coverage.push_back(end.coverage());
  worker.nearest.assign(end.nearest().begin(), end.nearest().end());
}

}  // namespace

const TestRecord::Details& TestRecord::ReadDetails() const {
  static const Details kNone;
  return details ? *details : kNone;
}

TestRecord::Details& TestRecord::EditDetails() {
  if (!details) details = std::make_shared<Details>();
  return *details;
}

const pb::Event* TestRecord::FirstFailure() const {
  const pb::Event* first = nullptr;
  for (const auto& [worker, failure] : ReadDetails().failures) {
    if (!first || failure->time_ns() < first->time_ns()) first = failure;
  }
  return first;
}

void GangRecord::Add(const pb::Event& event) {
  earliest = std::min(earliest, event.time_ns());
  latest = std::max(latest, event.time_ns());
  switch (event.kind_case()) {
    case pb::Event::kGangStarted:
      start = event.gang_started();
      return;
    case pb::Event::kWorkerStarted:
      workers[event.worker()].start = event.worker_started();
      return;
    case pb::Event::kWorkerEnded:
      workers[event.worker()].end = event.worker_ended();
      workers[event.worker()].ended_at = event.time_ns();
      return;
    case pb::Event::kSessionStarted:
      session_of_ = std::min(session_of_, event.worker());
      if (event.worker() == session_of_) session = event.session_started();
      workers[event.worker()].session_status.reset();  // A script may run several.
      workers[event.worker()].heard = true;
      return;
    case pb::Event::kSessionFinished:
      return NoteSessionEnd(event.session_finished(), workers[event.worker()]);
    case pb::Event::kStoodAside:
      return StandAside(event);
    case pb::Event::kTestsExcused:
      return Excuse(event);
    case pb::Event::kTestsCollected:
      return Collect(event);
    case pb::Event::kTestsGivenUp:
      for (const std::string& id : event.tests_given_up().tests()) {
        names.AddId(event.worker(), id);
        given_up[id] = event.tests_given_up().fixture();
      }
      return;
    case pb::Event::kStandstill:
      workers[event.worker()].quiet_s = event.standstill().quiet_s();
      workers[event.worker()].quiet_since =
          event.time_ns() - static_cast<std::int64_t>(event.standstill().quiet_s() * 1e9);
      break;
    case pb::Event::kLeftBehind: {
      const std::pair key(event.worker(), event.left_behind().number());
      event.left_behind().withdrawn() ? void(left_behind.erase(key))
                                      : void(left_behind[key] = event);
      return;
    }
    case pb::Event::kTestsDivided:
      divisions.try_emplace(event.worker(), event.tests_divided().checksum());
      return;
    case pb::Event::kAtGate:
      workers[event.worker()].at_gate = true;
      return;
    case pb::Event::kTestStarted:
      return Start(event);
    case pb::Event::kTestFinished:
      if (event.test_finished().tests_size() == 1) return Finish(event);
      break;
    default:
      break;
  }
  Index(evidence.Add(event, Worker(event.worker()).running));
}

void GangRecord::Index(const pb::Event& kept) {
  constexpr size_t kMostOfFixture = 16;
  const int worker = kept.worker();
  if (kept.test_failed().tests_size() == 1)
    Enter(worker, kept.test_failed().tests(0)).EditDetails().failures.emplace(worker, &kept);
  const auto note_rank = [&](const pb::Process& process) {
    if (process.has_rank() && process.whereabouts().role() == pb::Whereabouts::TEST_PROCESS)
      launched_ranks_[{worker, process.pid()}] = process.rank();
  };
  note_rank(kept.ending().process());
  std::ranges::for_each(kept.look().processes(), note_rank);
  if (const pb::Process& ended = kept.ending().process(); ended.fixture_pid() != 0) {
    std::vector<const pb::Event*>& ends = fixture_ends[{worker, ended.fixture()}];
    if (ends.size() < kMostOfFixture) ends.push_back(&kept);
  }
}

const WorkerRecord& GangRecord::Worker(int worker) const {
  static const WorkerRecord kUnknown;
  const auto found = workers.find(worker);
  return found == workers.end() ? kUnknown : found->second;
}

const TestRecord* GangRecord::Test(std::string_view id) const {
  const size_t number = names.Table().Find(id).value_or(SIZE_MAX);
  return number < positions_.size() && positions_[number] > 0 ? &tests[positions_[number] - 1]
                                                              : nullptr;
}

int GangRecord::RankOf(int worker, const pb::Process& process) const {
  return process.has_rank() ? process.rank() : Worker(worker).start.rank();
}

std::optional<int> GangRecord::LaunchedRank(const pb::Event& failure) const {
  const auto found = launched_ranks_.find({failure.worker(), failure.test_failed().pid()});
  return found == launched_ranks_.end() ? std::nullopt : std::optional(found->second);
}

std::string GangRecord::TestAt(std::int64_t time) const {
  const auto next = starts_.upper_bound(time);
  return next == starts_.begin() ? "" : std::string(names.Table()[std::prev(next)->second]);
}

Evidence::Events GangRecord::EvidenceOf(const std::string& id) const {
  const TestRecord* test = Test(id);
  return evidence.DuringAny({test && test->started != 0 ? id : ""});
}

std::vector<std::string> GangRecord::TestsOfProcess(int delegate) const {
  std::vector<std::string> order;
  std::set<size_t> seen;
  for (const auto& [time, number] : starts_) {
    if (tests[positions_[number] - 1].delegate == delegate && seen.insert(number).second)
      order.emplace_back(names.Table()[number]);
  }
  return order;
}

bool GangRecord::EndedInOrder() const {
  return std::ranges::all_of(std::views::values(workers), [](const WorkerRecord& worker) {
    return worker.start.wireup() || (worker.session_status && !worker.broken_off);
  });
}

bool GangRecord::StoodAside() const {
  return std::ranges::any_of(std::views::values(workers), [](const WorkerRecord& worker) {
    return worker.stood_aside.has_value();
  });
}

std::optional<std::int64_t> GangRecord::StalledSince(double least_s) const {
  if (std::ssize(workers) < start.ranks()) return std::nullopt;
  std::optional<std::int64_t> since;
  for (const auto& [number, worker] : workers) {
    if (worker.end) continue;
    if (worker.quiet_s < least_s) return std::nullopt;
    since = std::max(since.value_or(0), worker.quiet_since);
  }
  return since;
}

bool GangRecord::IsSettled(const TestRecord& test) const {
  return ended || (test.unfinished == 0 && std::ssize(test.results) >= start.ranks());
}

void GangRecord::Collect(const pb::Event& event) {
  workers[event.worker()].heard = true;
  collected = true;
  told_before = std::max(told_before, event.tests_collected().told_before());
  chosen_by_plugin = chosen_by_plugin || event.tests_collected().chosen_by_plugin();
  max_failures_of_ = std::min(max_failures_of_, event.worker());
  if (event.worker() == max_failures_of_) max_failures = event.tests_collected().max_failures();
  for (const pb::TestName& name : event.tests_collected().tests()) names.Add(event.worker(), name);
}

void GangRecord::Excuse(const pb::Event& event) {
  const auto weight = [](const pb::Excuse& excuse) {
    return std::pair<int, const std::string&>(excuse.kind(), excuse.reason());
  };
  for (const pb::TestsExcused::Test& test : event.tests_excused().tests()) {
    names.Add(event.worker(), test.name());
    pb::Excuse& excuse = excused[test.name().id()];
    if (weight(excuse) <= weight(test.excuse())) excuse = test.excuse();
  }
}

TestRecord& GangRecord::Enter(int worker, const std::string& id) {
  const size_t number = names.AddId(worker, id);
  if (number >= positions_.size()) positions_.resize(number + 1);
  if (positions_[number] == 0) {
    tests.emplace_back();
    positions_[number] = tests.size();
  }
  return tests[positions_[number] - 1];
}

void GangRecord::Start(const pb::Event& event) {
  for (const std::string& id : event.test_started().tests()) {
    WorkerRecord& worker = workers[event.worker()];
    worker.heard = true;
    worker.at_gate = false;
    worker.running.insert(id);
    TestRecord& test = Enter(event.worker(), id);
    test.started = test.started ? std::min(test.started, event.time_ns()) : event.time_ns();
    ++test.unfinished;
    test.delegate = std::max(test.delegate, event.test_started().delegate());
    if (event.worker() == 1) starts_.emplace(event.time_ns(), names.AddId(1, id));
  }
}

void GangRecord::Finish(const pb::Event& event) {
  const pb::TestFinished& finished = event.test_finished();
  if (finished.has_name()) names.Add(event.worker(), finished.name());
  TestRecord& test = Enter(event.worker(), finished.tests(0));
  if (workers[event.worker()].running.extract(finished.tests(0))) --test.unfinished;
  // A test may run again, as under --gtest_repeat, and a failure then stands.
  auto& result = test.results.emplace(event.worker(), finished.result()).first->second;
  if (result != pb::TestFinished::FAILED) result = finished.result();
  test.duration_s = std::max(test.duration_s, finished.duration_s());
  if (finished.expected_cuda_error()) test.EditDetails().expected_cuda_error = true;
  if (finished.skip_reason() > test.ReadDetails().skip_reason)
    test.EditDetails().skip_reason = finished.skip_reason();
  if (!finished.output().empty()) test.EditDetails().outputs[event.worker()] = finished.output();
  if (!finished.reruns().empty() || !finished.properties().empty() ||
      !finished.costly_fixtures().empty())
    test.EditDetails().extras[event.worker()] = finished;
}

void GangRecord::StandAside(const pb::Event& event) {
  WorkerRecord& worker = workers[event.worker()];
  worker.stood_aside = event.stood_aside().reason();
  worker.heard = true;
  worker.at_gate = false;
  for (const std::string& id : std::exchange(worker.running, {}))
    --Enter(event.worker(), id).unfinished;
}

}  // namespace rankwatch
