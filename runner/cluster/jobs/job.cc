#include "runner/cluster/jobs/job.h"

#include <algorithm>
#include <functional>

namespace rankwatch {
namespace {

// Whether all that a gang had left to do when it was cut short was to exit well.
bool WasCutAtExit(const pb::Entry& entry, const GangRecord& gang, const GangResults& results) {
  const auto exited_well = [](const auto& worker) {
    const WorkerRecord& rank = worker.second;
    return rank.start.wireup() ||
           (rank.end && rank.end->has_exit_code() && rank.end->exit_code() == 0);
  };
  // An isolated worker lists the later tests too, and leaves them to others.
  const auto was_to_come = [&](const pb::TestResult& test) {
    return entry.isolate() ? test.running() : test.outcome() == pb::Outcome::not_run;
  };
  return gang.cut_short && !std::ranges::all_of(gang.workers, exited_well) &&
         std::ranges::none_of(results.tests, was_to_come);
}

// What a resumed run need not find out again. A hang or a death at exit comes only after the tests
// that cause it.
GangResults LastingResults(const pb::Entry& entry, const GangRecord& gang, GangResults results) {
  if (WasCutAtExit(entry, gang, results)) {
    std::erase_if(results.tests,
                  [](const pb::TestResult& test) { return test.outcome() == pb::Outcome::passed; });
  }
  return results;
}

}  // namespace

Job::Job(const pb::Plan& plan, const pb::Entry& entry, int index, int round, const Verdict& verdict)
    : plan_(plan), entry_(entry), index_(index), round_(round) {
  if (round > 0) return;
  for (const auto& [id, gang] : verdict.Gangs()) {
    if (gang.start.entry() == entry.name() && gang.start.job() == index)
      Settle(gang, LastingResults(entry, gang, verdict.ResultsOfGang(id)), false);
  }
  resumed_ = !done_.empty();
  exhausted_ = verdict.IsJobFinished(entry.name(), index) ||
               (entry.framework() == pb::Framework::command && !done_.empty());
  if (verdict.IsJobFinished(entry.name(), index)) retries_.clear();
}

Job::Launch Job::NextLaunch() const {
  Launch launch{.spec = GangSpec()};
  if (const std::string* test = NextRetry()) {
    launch.gang.set_attempt(retries_.at(*test) + 1);
    SelectRetry(*test, launch.spec);
  } else {
    SelectFirstTries(launch.spec);
  }
  launch.gang.set_entry(entry_.name());
  launch.gang.set_ranks(entry_.ranks());
  launch.gang.set_listing(launch.spec.listing());
  launch.gang.set_job(index_);
  launch.gang.set_round(round_);
  return launch;
}

void Job::Conclude(const GangRecord& gang, const GangResults& results) {
  ++launches_;
  if (gang.start.attempt() > 0) {
    const std::string test = *NextRetry();
    Settle(gang, results, true);
    // A retry that gave its test no result would give none the next time.
    const auto retry = retries_.find(test);
    if (retry != retries_.end() && retry->second < gang.start.attempt()) retries_.erase(retry);
    return;
  }
  const size_t pending_before = Pending().size();
  const size_t fatal_before = fatal_collectors_.size();
  // A test that was running on a node that vanished is not tried on the next node.
  const bool settled = Settle(gang, results, true);
  const bool was_collected = std::exchange(collected_, collected_ || gang.collected);
  if (!was_collected && collected_) tests_.assign(gang.names.begin(), gang.names.end());
  max_failures_ = std::max(max_failures_, gang.max_failures);
  if (gang.cut_short) {
    left_tests_behind_ = true;
    exhausted_ = entry_.framework() == pb::Framework::command && settled;
    return;
  }
  if (gang.start.listing()) {
    exhausted_ = !collected_;
    return;
  }
  const bool orderly = std::ranges::all_of(gang.workers, [](const auto& worker) {
    return worker.second.start.wireup() || worker.second.session_status;
  });
  const bool advanced =
      Pending().size() < pending_before || fatal_collectors_.size() > fatal_before;
  const bool learnt = was_collected && IsScripted(entry_) && Learn(gang);
  const bool progressed = was_collected ? advanced || (learnt && settled) : settled;
  // A file that fails to import, --stepwise and a script's && all stop at a failure.
  const bool any_waived = std::ranges::any_of(
      results.judgements, [](const Judgement& one) { return one.finding.has_waiver(); });
  held_back_ = entry_.framework() != pb::Framework::command && progressed &&
               (any_waived || std::ranges::any_of(results.tests, HasFailed));
  // pytest's -x also stops at a failure that a waiver or a retry then forgives.
  const bool stopped_at_failure =
      max_failures_ > 0 && std::ranges::any_of(gang.tests, [](const auto& test) {
        return !test.second.failures.empty();
      });
  exhausted_ = entry_.framework() == pb::Framework::command ||
               (orderly && !OneByOne() && !stopped_at_failure) || !progressed;
}

const std::string* Job::NextRetry() const {
  return retries_.empty() ? nullptr : &retries_.begin()->first;
}

bool Job::HasFirstTries() const {
  const bool told_to_stop = max_failures_ > 0 && std::ssize(red_) >= max_failures_;
  const bool any_pending =
      !collected_ || std::ranges::any_of(tests_, std::bind_front(&Job::IsPending, this));
  if (held_back_ && red_.empty() && (any_pending || IsScripted(entry_))) return true;
  return !exhausted_ && !told_to_stop && any_pending;
}

bool Job::OneByOne() const {
  // A stock binary cannot wait for its peers between tests.
  return entry_.isolate() ||
         (entry_.framework() == pb::Framework::gtest && entry_.ranks() > 1 && !entry_.listens());
}

pb::WorkerSpec Job::GangSpec() const {
  pb::WorkerSpec spec;
  *spec.mutable_entry() = entry_;
  *spec.mutable_log_patterns() = plan_.log_patterns();
  spec.set_tier(plan_.witness());
  spec.set_debug(plan_.debug());
  spec.set_cuda_dumps(plan_.cuda_dumps());
  spec.set_core_budget_bytes(plan_.core_budget_bytes());
  spec.set_in_step(plan_.fail_fast());  // So that no test starts after a red one.
  const int shards = std::max(1, entry_.shard().count());
  if (shards * entry_.jobs() > 1) {
    spec.mutable_selection()->mutable_part()->set_count(shards * entry_.jobs());
    spec.mutable_selection()->mutable_part()->set_index(entry_.shard().index() + (index_ * shards));
  }
  return spec;
}

void Job::SelectRetry(const std::string& test, pb::WorkerSpec& spec) const {
  if (entry_.framework() == pb::Framework::gtest) {
    pb::TestName& name = *spec.add_known_tests();
    name.set_id(test);
    name.set_classname(test.substr(0, test.find('.')));
  }
  if (entry_.framework() != pb::Framework::pytest) return;
  spec.mutable_entry()->clear_only();
  spec.mutable_entry()->add_only(test);
  pb::Selection& selection = *spec.mutable_selection();
  selection.mutable_fatal_collectors()->Assign(fatal_collectors_.begin(), fatal_collectors_.end());
  // The earlier ids give back those that are new in each process. A resumed job lacks some.
  if (resumed_) return;
  for (const pb::TestName& name : tests_) selection.add_collected(name.id());
}

void Job::SelectFirstTries(pb::WorkerSpec& spec) const {
  if (entry_.framework() == pb::Framework::gtest) {
    std::vector<pb::TestName> pending = Pending();
    spec.set_listing(!collected_);
    if (OneByOne() && collected_) pending.resize(1);
    spec.set_unfiltered(launches_ == 1 && entry_.ranks() == 1 && !spec.has_selection() &&
                        !resumed_ && !OneByOne());
    spec.mutable_known_tests()->Assign(pending.begin(), pending.end());
    return;
  }
  if (entry_.isolate()) spec.mutable_selection()->set_first_only(true);
  if (done_.empty() && fatal_collectors_.empty()) return;
  pb::Selection& selection = *spec.mutable_selection();
  selection.mutable_done()->Assign(done_.begin(), done_.end());
  selection.mutable_fatal_collectors()->Assign(fatal_collectors_.begin(), fatal_collectors_.end());
  for (const pb::TestName& test : tests_) selection.add_collected(test.id());
}

bool Job::Settle(const GangRecord& gang, const GangResults& results, bool skip_interrupted) {
  bool settled = false;
  for (const pb::TestResult& test : results.tests) {
    if (test.outcome() == pb::Outcome::not_run && !(skip_interrupted && test.running())) continue;
    const bool fatal =
        test.phase() == pb::Phase::collection && test.outcome() != pb::Outcome::failed;
    const bool is_new = (fatal ? fatal_collectors_ : done_).insert(test.id()).second;
    if (!is_new && gang.start.attempt() == 0) continue;
    // A file that merely fails in collection does so again, and is no progress.
    settled = settled || fatal || gang.collected || entry_.framework() != pb::Framework::pytest;
    if (IsRed(test.outcome())) red_.insert(test.id());
    if (test.outcome() == pb::Outcome::passed) red_.erase(test.id());
    retries_.erase(test.id());
    if (IsRetriable(entry_, gang, test) && gang.start.attempt() < entry_.retries())
      retries_[test.id()] = gang.start.attempt();
  }
  return settled;
}

bool Job::Learn(const GangRecord& gang) {
  std::set<std::string> known;
  for (const pb::TestName& test : tests_) known.insert(test.id());
  std::ranges::copy_if(gang.names, std::back_inserter(tests_),
                       [&](const pb::TestName& test) { return !known.contains(test.id()); });
  return tests_.size() > known.size();
}

bool Job::IsPending(const pb::TestName& test) const {
  return !done_.contains(test.id()) && !fatal_collectors_.contains(test.id());
}

std::vector<pb::TestName> Job::Pending() const {
  std::vector<pb::TestName> pending;
  std::ranges::copy_if(tests_, std::back_inserter(pending), std::bind_front(&Job::IsPending, this));
  return pending;
}

}  // namespace rankwatch
