#include "runner/verdict/results/worker_ends.h"

#include <fmt/format.h>

#include <algorithm>

#include "runner/framework/framework.h"
#include "runner/verdict/incidents/incident.h"
#include "runner/verdict/results/entry_results.h"

namespace rankwatch {
namespace {

bool DeathExplainsEnd(const GangRecord& gang, int worker, const GangResults& results) {
  const auto is_red = [](const Judgement& one) { return one.outcome != pb::Outcome::not_run; };
  const auto ends_it = [&](const pb::Event& event) {
    return event.worker() == worker && event.has_ending() && EndsWorker(event.ending());
  };
  return std::ranges::any_of(results.judgements, is_red) &&
         (!gang.Worker(worker).session_status || std::ranges::any_of(gang.evidence, ends_it));
}

// A launcher may signal a worker a moment before it does rankwatch.
bool MayBeDoingOfCut(const GangRecord& gang, const WorkerRecord& worker) {
  if (!gang.cut_at) return gang.cut_short;
  return !worker.session_status || Seconds(*gang.cut_at - worker.ended_at) < 1;
}

// Whether the worker ended as its framework does when a test has failed.
bool IsStatusOfFailure(const pb::Entry& entry, const GangRecord& gang, int number) {
  constexpr int kHighestOfAnyFramework = 5;
  const WorkerRecord& worker = gang.Worker(number);
  if (!FrameworkOf(entry).has_tests) return true;
  const auto is_usual = [&](int status) {
    // A script may run several sessions, and only the last one's status is known.
    return status <= (entry.wrapped() ? kHighestOfAnyFramework : 1) ||
           status == worker.session_status;
  };
  // A wrapper has statuses of its own: torchrun makes 1 of any other, and ctest 8.
  bool seen = false;
  for (const pb::Event& event : gang.evidence) {
    const pb::Whereabouts& where = event.ending().process().whereabouts();
    if (event.worker() != number || !event.ending().has_exit_code() ||
        where.role() != pb::Whereabouts::TEST_PROCESS || where.phase() != pb::Phase::after_session)
      continue;
    if (!is_usual(event.ending().exit_code())) return false;
    seen = true;
  }
  return worker.end->has_exit_code() &&
         ((seen && entry.wrapped()) || is_usual(worker.end->exit_code()));
}

std::string RefusalPhrase(const pb::Entry& entry, const WorkerRecord& worker) {
  // Once its session has begun, a framework refuses only a path or an id that it cannot find.
  if (!worker.nearest.empty() || (worker.heard && !entry.origin().empty()))
    return NoTestPhrase(entry, worker.nearest);
  return fmt::format("no test ran: {} refused its command line or configuration{}",
                     FrameworkOf(entry).name,
                     entry.origin().empty() ? "" : ", for " + entry.origin());
}

// Returns the failure of the whole entry, if that is what the end means.
std::optional<pb::TestResult> AddWorkerEnd(const pb::Entry& entry, const GangRecord& gang,
                                           int number, bool any_failed, GangResults& results) {
  const WorkerRecord& worker = gang.Worker(number);
  const pb::WorkerEnded& end = *worker.end;
  const auto problem = [&](const std::string& summary) {
    results.problems.emplace_back(ProblemOf(entry.name(), summary)).set_output(end.last_output());
    return std::nullopt;
  };
  if (end.has_error()) return problem(end.error());
  if (end.torn_down() || worker.start.wireup() || MayBeDoingOfCut(gang, worker)) return {};
  if (DeathExplainsEnd(gang, number, results)) return {};
  results.judged_by_status =
      results.judged_by_status || (worker.stood_aside && end.has_exit_code());
  // Tests that nobody has heard of may have failed too.
  if (any_failed && !worker.stood_aside && IsStatusOfFailure(entry, gang, number)) return {};
  const std::string how = end.has_exit_code()
                              ? fmt::format("exited with status {}", end.exit_code())
                              : "died of " + end.fatal_signal();
  const Framework::Exit meaning = FrameworkOf(entry).explain_exit(end.exit_code());
  if (meaning != Framework::Exit::kOther) results.judged_by_status = false;
  if (meaning == Framework::Exit::kNoTests && worker.heard) return {};
  if (meaning == Framework::Exit::kRefusal && results.tests.empty())
    return problem(RefusalPhrase(entry, worker));
  if (!worker.heard && !gang.has_gaps) {
    return problem(fmt::format("no test ran: the command {} before {} reported any", how,
                               FrameworkOf(entry).name));
  }
  const bool told = !results.tests.empty() && results.tests.back().id() == entry.name();
  if ((end.has_exit_code() && end.exit_code() == 0) || told) return {};
  // Coverage is judged over all launches.
  if (!worker.coverage.empty() && !worker.coverage.back().shortfall().empty() &&
      end.exit_code() == 1 && worker.session_status == 1)
    return {};
  // One test alone cannot meet a check of the whole session.
  if (gang.start.attempt() > 0 && end.has_exit_code() && end.exit_code() == worker.session_status)
    return {};
  // A coverage threshold, LeakSanitizer or a failed SetUpTestSuite.
  const std::string message = "the command " + how +
                              (worker.stood_aside ? ""
                               : gang.has_gaps    ? ", which no intact record explains"
                               : any_failed       ? ", which its failed tests do not explain"
                                                  : " although no test failed");
  pb::TestResult whole = WholeEntry(entry.name(), pb::Outcome::failed, message);
  whole.set_details(end.last_output());
  return whole;
}

}  // namespace

std::optional<pb::TestResult> AddWorkerEnds(const pb::Entry& entry, const GangRecord& gang,
                                            GangResults& results) {
  if (!gang.ended) return {};
  const bool any_failed = std::ranges::any_of(results.tests, [&](const pb::TestResult& test) {
    return HasFailed(test) && !gang.excused.contains(test.id());
  });
  std::optional<pb::TestResult> whole;
  for (const auto& [number, worker] : gang.workers) {
    if (!worker.end || !results.problems.empty()) continue;
    std::optional<pb::TestResult> failure = AddWorkerEnd(entry, gang, number, any_failed, results);
    if (!whole) whole = std::move(failure);
  }
  results.ran_the_rest =
      results.judged_by_status && gang.start.attempt() == 0 && !IsOneOfMany(entry, gang);
  const bool told = !results.tests.empty() && results.tests.back().id() == entry.name();
  if (results.judged_by_status && !any_failed && !told && !whole)
    return WholeEntry(entry.name(), pb::Outcome::passed, "");
  return whole;
}

}  // namespace rankwatch
