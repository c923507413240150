#include "runner/cluster/polluter/victim.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "runner/text/input_error.h"
#include "runner/text/quoting.h"
#include "runner/verdict/findings/reproduce.h"

namespace rankwatch {

Victim::Victim(const Verdict& verdict, std::string id) : verdict_(verdict), id_(std::move(id)) {
  const GangResults* results = nullptr;
  for (const auto& [number, gang] : verdict.Gangs()) {
    if (gang_ || !gang.Test(id_)) continue;
    results = &verdict.ResultsOfGang(number);
    failure_ = FailureIn(gang, *results);
    if (!failure_.empty()) gang_ = &gang;
  }
  if (!gang_ || !results) throw InputError(Quoted(id_) + " was not red in that run");
  earlier_ = gang_->TestsOfProcess(gang_->Test(id_)->delegate);
  earlier_.erase(std::ranges::find(earlier_, id_), earlier_.end());
  const auto suspect = [&](const std::string& test) {
    const auto place = std::ranges::find(earlier_, test) - earlier_.begin();
    if (place < std::ssize(earlier_) && std::ranges::count(suspects_, place) == 0)
      suspects_.push_back(static_cast<int>(place));
  };
  suspect(std::ranges::find(results->tests, id_, &pb::TestResult::id)->earlier_test());
  constexpr size_t kMostSuspects = 16;
  std::vector<std::string> leavers;
  for (const pb::TestResult& test : results->tests) {
    if (!test.left_behind().empty()) leavers.push_back(test.id());
  }
  for (const std::string& test : leavers | std::views::reverse) {
    if (suspects_.size() < kMostSuspects) suspect(test);
  }
}

pb::Plan Victim::PlanOf(const std::vector<PolluterSearch::Trial>& trials) const {
  pb::Plan plan = verdict_.Run().plan();
  plan.clear_entries();
  plan.clear_filters();
  plan.clear_waivers();
  plan.clear_stress();
  plan.clear_shard();
  plan.set_fail_fast(false);
  plan.set_debug(false);
  plan.set_core_budget_bytes(0);
  plan.set_jobs(static_cast<int>(trials.size()) * gang_->start.ranks());
  for (const PolluterSearch::Trial& trial : trials) {
    pb::Entry& entry = *plan.add_entries() = verdict_.EntryOf(*gang_);
    entry.set_name(fmt::format("trial {}", plan.entries_size()));
    entry.set_jobs(1);
    entry.set_retries(0);
    entry.clear_shard();
    entry.clear_only();
    entry.set_in_order(true);
    entry.set_cleans_at_end(true);  // What one trial has made would break the next ones.
    entry.clear_timings();
    for (const int place : trial) entry.add_only(earlier_.at(place));
    entry.add_only(id_);
  }
  return plan;
}

std::vector<bool> Victim::RedsIn(const Verdict& trials) const {
  std::vector<bool> reds;
  for (const pb::Entry& entry : trials.Run().plan().entries()) {
    reds.push_back(std::ranges::any_of(trials.Gangs(), [&](const auto& gang) {
      return gang.second.start.entry() == entry.name() &&
             FailureIn(gang.second, trials.ResultsOfGang(gang.first)) == failure_;
    }));
  }
  return reds;
}

std::string Victim::ReproduceCommand(const std::vector<std::string>& polluters) const {
  return rankwatch::ReproduceCommand(verdict_.Run(), verdict_.EntryOf(*gang_), *gang_, id_,
                                     polluters);
}

std::string Victim::FailureIn(const GangRecord& gang, const GangResults& results) const {
  for (const Judgement& judgement : results.judgements) {
    if (judgement.test == id_ && judgement.outcome != pb::Outcome::not_run)
      return judgement.finding.signature();
  }
  const auto test = std::ranges::find(results.tests, id_, &pb::TestResult::id);
  if (test == results.tests.end() || !HasFailed(*test)) return "";
  const pb::Event* failure = gang.Test(id_) ? gang.Test(id_)->FirstFailure() : nullptr;
  const bool has_line = failure && !failure->test_failed().python_stack().empty();
  // The exception's type, or "assert".
  return fmt::format("failed: {} at {}",
                     test->message().substr(0, test->message().find_first_of(": \n")),
                     has_line ? failure->test_failed().python_stack(0).line() : 0);
}

}  // namespace rankwatch
