#include "runner/witness/sessions/session_log.h"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "proto/fixtures.h"
#include "runner/witness/sessions/own_share.h"

namespace rankwatch {
namespace {

void AddOuterTests(const Session& session, google::protobuf::RepeatedPtrField<std::string>& tests) {
  if (!session.outer) return;
  auto all = session.outer->Tests();
  all.MergeFrom(tests);
  tests = std::move(all);
}

// An inner session that no test encloses has no place in the journal: it would pass for an outer
// one.
bool IsRecorded(const Session& session) {
  return !session.inner || !session.outer->Tests().empty();
}

// Shards and jobs keep the tests of such a fixture together.
void AddCostlyFixtures(Session& session, pb::TestFinished& result) {
  constexpr double kLeastSetupS = 0.05;
  session.StartFixture("");
  for (const auto& [fixture, setup_s] : session.setups_s) {
    if (setup_s >= kLeastSetupS) session.costly_fixtures.insert(FixtureKey(fixture));
  }
  std::set<std::string> used;
  for (const auto& [fixture, setup_s] : session.setups_s) used.insert(fixture);
  if (!session.costly_fixtures.empty())
    used.insert(session.fixtures.begin(), session.fixtures.end());
  for (const std::string& fixture : used) {
    if (!session.costly_fixtures.contains(FixtureKey(fixture))) continue;
    pb::CostlyFixture& costly = *result.add_costly_fixtures();
    costly.set_key(FixtureKey(fixture));
    costly.set_setup_s(session.setups_s[fixture]);
  }
  session.setups_s.clear();
}

}  // namespace

std::shared_ptr<Session> SessionLog::Open(TrackedProcess& process, Session::Kind kind,
                                          bool delegate) {
  auto session = std::make_shared<Session>();
  session->kind = kind;
  session->pid = process.pid;
  session->outer = process.EnclosingSession();
  while (session->outer && session->outer->finished) session->outer = session->outer->outer;
  session->delegate = delegate && session->outer;
  session->inner = session->outer && (session->outer->inner || !session->delegate);
  process.sessions.push_back(session);
  living_.push_back(session);
  has_opened_ = true;
  NoteProgress(*session);
  return session;
}

void SessionLog::Prepare(Session& session, const std::string& test, pb::Phase::Value phase) {
  session.test = test;
  session.phase = phase;
  session.in_test = false;
  session.StartFixture("");
  session.own_limit_s = test.empty() ? 0 : session.own_limit_s;
  NoteProgress(session);
}

void SessionLog::Began(Session& session, const pb::SessionStarted& start) {
  session.root = start.root();
  if (session.outer) return;
  pb::Event event;
  *event.mutable_session_started() = start;
  agent_link_.Record(std::move(event));
}

std::set<std::string> SessionLog::Divide(const std::set<std::string>& ids) {
  OwnShare share = ShareOf(spec_, ids);
  pb::Event event;
  event.mutable_tests_divided()->set_checksum(share.checksum);
  if (!share.checksum.empty()) agent_link_.Record(std::move(event));
  return std::move(share.left_out);
}

std::set<std::string> SessionLog::Vet(const Session& session, const pb::TestsCollected& tests) {
  std::set<std::string> left_out;
  pb::Event event;
  for (const pb::TestName& name : tests.tests()) {
    if (!test_filter_.Selects(name.id())) {
      left_out.insert(name.id());
    } else if (std::optional<pb::Excuse> excuse = test_filter_.ExcuseOf(name.id(), session.root)) {
      left_out.insert(name.id());
      pb::TestsExcused::Test& test = *event.mutable_tests_excused()->add_tests();
      *test.mutable_name() = name;
      *test.mutable_excuse() = *std::move(excuse);
    }
  }
  if (event.has_tests_excused()) agent_link_.Record(std::move(event));
  return left_out;
}

void SessionLog::Collected(Session& session, pb::TestsCollected tests) {
  Prepare(session, "", pb::Phase::between_tests);
  if (session.inner) return;
  pb::Event event;
  *event.mutable_tests_collected() = std::move(tests);
  agent_link_.Record(std::move(event));
}

void SessionLog::CollectPart(Session& session, pb::TestsCollected part) {
  if (part.tests().empty()) {
    part.mutable_tests()->Swap(session.collected.mutable_tests());
    session.collected_bytes = 0;
    return Collected(session, std::move(part));
  }
  NoteProgress(session);
  if (session.inner) return;
  session.collected_bytes += part.ByteSizeLong();
  if (session.collected_bytes <= kMostNameBytes) {
    for (pb::TestName& name : *part.mutable_tests())
      *session.collected.add_tests() = std::move(name);
  } else if (!transparent_) {
    throw std::runtime_error(fmt::format(
        "the names of the first {} tests pass the limit of {} MiB; split the entry by file",
        session.collected.tests_size() + part.tests_size(), kMostNameBytes >> 20));
  }
}

void SessionLog::Start(Session& session, const std::string& test, pb::Phase::Value phase) {
  TellSources(TestEdge::kStart, session);
  Prepare(session, test, phase);
  session.in_test = true;
  session.test_started = MonotonicNow();
  session.limit_started = clock_.Now();
  session.marked_limit_s = 0;
  session.has_failed = false;
  session.captured.ForgetTail();
  if (session.inner) return;
  pb::Event event;
  *event.mutable_test_started()->mutable_tests() = session.Tests();
  if (session.delegate) event.mutable_test_started()->set_delegate(session.pid);
  agent_link_.Record(std::move(event));
}

void SessionLog::Fail(Session& session, pb::TestFailed failure) {
  TellSources(TestEdge::kFailure, session);
  for (const auto& source : sources_) source->OnFailure(failure);
  session.has_failed = true;
  *failure.mutable_fixtures() = session.fixtures;
  if (!IsRecorded(session)) return;
  AddOuterTests(session, *failure.mutable_tests());
  failure.set_pid(session.pid);
  pb::Event event;
  *event.mutable_test_failed() = std::move(failure);
  agent_link_.Record(std::move(event));
}

void SessionLog::Finish(Session& session, pb::TestFinished result) {
  TellSources(TestEdge::kFinish, session);
  if (session.in_test) AddCostlyFixtures(session, result);
  if (session.in_test) Prepare(session, "", pb::Phase::between_tests);
  if (!IsRecorded(session)) return;
  AddOuterTests(session, *result.mutable_tests());
  if (session.inner) result.clear_output();
  pb::Event event;
  *event.mutable_test_finished() = std::move(result);
  agent_link_.Record(std::move(event));
}

void SessionLog::GiveUp(const pb::TestsGivenUp& tests) {
  pb::Event event;
  *event.mutable_tests_given_up() = tests;
  agent_link_.Record(std::move(event));
}

void SessionLog::NoteUnfinished(const Session& session,
                                const pb::WorkerMessage::Unfinished& unfinished) {
  for (const auto& source : sources_) {
    for (const pb::Leftover& leftover : unfinished.leftovers())
      source->OnUnfinished(session, leftover);
  }
}

void SessionLog::EndFixture(const Session& session, const std::string& fixture) {
  for (const auto& source : sources_) source->OnFixtureEnd(session, fixture);
}

void SessionLog::ReachGate(Session& session) {
  session.at_gate = true;
  pb::Event event;
  event.mutable_at_gate();
  agent_link_.Record(std::move(event));
}

void SessionLog::LeaveGate(Session& session) {
  session.at_gate = false;
  NoteProgress(session);
}

void SessionLog::Close(TrackedProcess& process, Session& session, pb::SessionFinished end) {
  TellSources(TestEdge::kSessionEnd, session);
  if (!session.inner && !session.delegate) {
    pb::Event event;
    *event.mutable_session_finished() = std::move(end);
    agent_link_.Record(std::move(event));
  }
  const auto is_this = [&](const auto& other) { return other.get() == &session; };
  if (process.sessions.size() > 1 && session.inner) {
    // It ran inside the process of another, which goes on.
    std::erase_if(living_, is_this);
    std::erase_if(process.sessions, is_this);
  } else if (!session.in_test) {  // A test that is left unfinished makes the exit an early one.
    session.finished = true;
    Prepare(session, "", pb::Phase::after_session);
  }
}

void SessionLog::StandAside(Session* session, const std::string& reason) {
  if (session) {
    session->kind = Session::Kind::kCommand;
    Prepare(*session, "", pb::Phase::none);
    if (session->inner) return;
  }
  is_unwatched_ = true;
  pb::Event event;
  event.mutable_stood_aside()->set_reason(reason);
  agent_link_.Record(std::move(event));
}

void SessionLog::Abandon(TrackedProcess& process) {
  std::erase_if(living_, [&](const auto& session) { return session->pid == process.pid; });
  // What an inner session leaves behind belongs to the test around it.
  std::erase_if(process.sessions,
                [](const auto& session) { return session->inner || session->delegate; });
  for (const auto& session : process.sessions) {
    session->finished = true;
    Prepare(*session, "", pb::Phase::after_session);
  }
}

void SessionLog::AdvanceClock(bool could_run) {
  if (!could_run) clock_.Skip();
  clock_.Now();
}

std::optional<SessionLog::Overrun> SessionLog::FindOverrun() const {
  if (is_unwatched_) return std::nullopt;
  const Nanos now = clock_.Last();
  bool outside_tests = true;
  for (const auto& session : living_) {
    if (session->inner) continue;
    if (session->in_test || session->at_gate) outside_tests = false;
    const double limit_s = session->in_test ? LimitOf(*session) : 0;
    if (limit_s > 0 && ToSeconds(now - session->limit_started) > limit_s) {
      return Overrun{session, limit_s};
    }
  }
  const double limit_s = entry_.startup_timeout_s();
  if (outside_tests && limit_s > 0 && ToSeconds(now - last_progress_) > limit_s) {
    return Overrun{Latest(), limit_s};
  }
  return std::nullopt;
}

std::optional<SessionLog::Countdown> SessionLog::NearestLimit() const {
  std::optional<Countdown> nearest;
  const auto consider = [&](double limit_s, Nanos passed) {
    const Countdown countdown{limit_s, limit_s - ToSeconds(passed)};
    if (limit_s > 0 && (!nearest || countdown.left_s < nearest->left_s)) nearest = countdown;
  };
  for (const auto& session : living_) {
    consider(session->own_limit_s, MonotonicNow() - session->own_limit_set);
    if (session->in_test && !session->inner)
      consider(LimitOf(*session), Now() - session->limit_started);
  }
  if (std::ranges::none_of(living_, &Session::in_test))
    consider(entry_.startup_timeout_s(), Now() - last_progress_);
  return nearest;
}

std::shared_ptr<Session> SessionLog::Latest() const {
  std::shared_ptr<Session> latest;
  for (const auto& session : living_) {
    if (!session->inner && (!latest || !session->test.empty())) latest = session;
  }
  return latest;
}

void SessionLog::TellSources(TestEdge edge, const Session& session) const {
  for (const auto& source : sources_) source->OnTestEdge(edge, session);
}

void SessionLog::NoteProgress(const Session& session) {
  ++steps_;
  if (!session.inner) last_progress_ = clock_.Now();
}

double SessionLog::LimitOf(const Session& session) const {
  const double limit_s = TimeLimitOfTest(entry_, session.test);
  return limit_s > 0 ? std::max(limit_s, session.marked_limit_s) : 0;
}

}  // namespace rankwatch
