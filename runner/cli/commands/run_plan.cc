#include "runner/cli/commands/run_plan.h"

#include <fmt/format.h>
#include <google/protobuf/util/message_differencer.h>

#include <algorithm>

#include "runner/cli/commands/incomplete_run.h"
#include "runner/cli/commands/plan_from_runs.h"
#include "runner/journal/salvage.h"
#include "runner/plan/narrowing.h"
#include "runner/plan/plan.h"
#include "runner/plan/shard.h"
#include "runner/plan/suite/entry_draft.h"
#include "runner/plan/suite/log_patterns.h"
#include "runner/run_folder/run_folder.h"
#include "runner/text/input_error.h"
#include "runner/text/utf8.h"

namespace rankwatch {
namespace {

// Those that only a suite file or a command can take.
bool HasOptionsForEntries(const PlanOptions& keys) {
  return keys.ranks || keys.wireup || keys.framework || !keys.log_pattern_files.empty() ||
         !keys.waiver_files.empty();
}

// The entries of the run that --rerun-failed names, with this run's options.
pb::Plan StoredPlan(const RunOptions& options, const RunToRepeat& earlier, Redactor& redactor) {
  const bool lost = !earlier.has_whole_plan;
  if (lost || earlier.is_of_exec || HasOptionsForEntries(options.plan)) {
    throw InputError(
        (lost ? options.rerun_failed->string() + " has lost its plan: " : "") +
        "give the suite file or the command too, as in: rankwatch run --rerun-failed RUN -- "
        "pytest");
  }
  pb::Plan plan = earlier.plan;
  RecoverSecrets(plan, redactor);
  plan.clear_history_runs();
  plan.clear_sightings();
  plan.clear_stress();
  plan.set_jobs(options.plan.jobs.value_or(0));
  for (pb::Entry& entry : *plan.mutable_entries()) {
    entry.set_jobs(1);
    ApplyOptions(options.plan, entry);
  }
  return plan;
}

pb::Plan PlanOfInput(const RunOptions& options) {
  if (options.suite && !options.test_lists.empty())
    throw InputError("--test-list takes the place of a suite file, and a command after --");
  if (options.suite.has_value() == !options.command.empty()) {
    throw InputError(fmt::format(
        "{0} takes either a suite file or a command after --, as in: rankwatch {0} -- pytest",
        options.stress ? "stress" : "run"));
  }
  if (options.suite) return PlanSuite(*options.suite, options.plan);
  if (options.test_lists.empty()) return PlanCommand(options.command, options.plan);
  return PlanTestLists(options.test_lists, options.matches, options.command, options.plan);
}

pb::Plan GivenPlan(const RunOptions& options, Redactor& redactor) {
  pb::Plan plan = PlanOfInput(options);
  redactor.Admit(plan);
  return plan;
}

pb::Plan PlanToRerun(const RunOptions& options, Redactor& redactor) {
  const RunToRepeat earlier = ReadRunToRepeat(*options.rerun_failed);
  const pb::Report& report = earlier.report;
  WarnIfIncomplete(*options.rerun_failed, report);
  const bool given = options.suite || !options.command.empty();
  pb::Plan plan = given ? GivenPlan(options, redactor) : StoredPlan(options, earlier, redactor);

  pb::Plan unsettled = plan;
  if (!earlier.has_lost_records) KeepUnsettled(unsettled, earlier.plan, report, earlier.unknown);
  // What is lost of a run may have been red.
  if (earlier.has_lost_records || (unsettled.entries().empty() && !report.complete())) {
    WarnAboutRun(*options.rerun_failed, "what was red cannot be told, so every test runs again");
    return plan;
  }
  if (unsettled.entries().empty()) unsettled.clear_filters();
  return unsettled;
}

// `--jobs` then counts rounds, each of which runs its entry whole and once.
void MakeStressful(const RunOptions& options, pb::Plan& plan) {
  constexpr int kUsualRounds = 100;
  *plan.mutable_stress() = *options.stress;
  if (plan.stress().ByteSizeLong() == 0) plan.mutable_stress()->set_count(kUsualRounds);
  for (pb::Entry& entry : *plan.mutable_entries()) {
    entry.set_jobs(1);
    entry.clear_retries();
    plan.set_jobs(std::max(plan.jobs(), options.plan.jobs.value_or(0) * entry.ranks()));
  }
}

// A person at a debugger keeps no time limit.
void MakeDebuggable(pb::Plan& plan) {
  if (plan.witness() == pb::Tier::passive)
    throw InputError("--debug needs tracing: leave out --witness passive");
  plan.set_witness(pb::Tier::trace);
  for (pb::Entry& entry : *plan.mutable_entries()) {
    entry.clear_timeout_s();
    entry.clear_startup_timeout_s();
    entry.clear_stall_timeout_s();
    entry.clear_overrides();
  }
}

pb::Plan NewPlan(const RunOptions& options, Redactor& redactor) {
  pb::Plan plan =
      options.rerun_failed ? PlanToRerun(options, redactor) : GivenPlan(options, redactor);
  plan.set_witness(options.witness);
  plan.set_core_budget_bytes(options.core_budget_bytes);
  plan.set_cuda_dumps(options.cuda_dumps);
  for (const auto& [key, value] : options.labels) (*plan.mutable_labels())[key] = value;
  for (const std::string& platform : options.plan.platforms)
    plan.add_platforms(ValidText(platform));
  plan.set_run_waived(plan.run_waived() || options.run_waived);
  plan.set_strict_requirements(plan.strict_requirements() || options.strict_requirements);
  plan.set_fail_fast(options.fail_fast);
  plan.set_narrowed(options.rerun_failed || !options.entries.empty());
  *plan.mutable_shard() = options.shard.value_or(pb::Part());
  plan.set_debug(options.debug);
  const bool all_settled = options.rerun_failed && plan.entries().empty();
  if (!all_settled && !options.entries.empty()) KeepEntries(plan, options.entries);
  if (!all_settled && !options.filters.empty()) ApplyFilters(plan, options.filters);
  redactor.Hide(plan);  // In labels and filters.
  if (all_settled) return plan;
  if (options.stress) MakeStressful(options, plan);
  if (options.debug) MakeDebuggable(plan);
  if (options.history) AddHistory(*options.history, plan);
  if (!options.durations.empty()) AddDurations(options.durations, plan);
  if (options.shard) ApplyShard(plan, *options.shard);
  for (pb::Entry& entry : *plan.mutable_entries()) {
    if (entry.jobs() == 1 && !entry.has_shard()) entry.clear_timings();
  }
  return plan;
}

// Where the suite file lies does not count, nor what is built in or taken from earlier runs. The
// first release stored secrets as they were.
bool IsSamePlan(pb::Plan stored, pb::Plan given, Redactor& redactor) {
  for (pb::Plan* plan : {&stored, &given}) {
    plan->clear_suite_file();
    plan->clear_history_runs();
    plan->clear_sightings();
    plan->clear_division();
    for (pb::Entry& entry : *plan->mutable_entries()) {
      entry.clear_expected_duration_s();
      entry.clear_timings();
    }
    RemoveDefaultLogPatterns(*plan);
  }
  redactor.Admit(stored);
  return google::protobuf::util::MessageDifferencer::Equals(stored, given);
}

// Options that shape a plan may be repeated, as by a requeued script, but not changed.
pb::Plan PlanToResume(const RunOptions& options, const std::filesystem::path& run,
                      Redactor& redactor) {
  if (options.out) throw InputError("--resume carries on in the run's own folder: leave out --out");
  Verdict verdict;
  const JournalLosses losses = RunFolder::Open(run).Replay(verdict);
  for (const std::string& loss : losses.lasting)
    WarnAboutRun(run, loss + "; the run stays incomplete");
  for (const std::string& loss : losses.at_end) WarnAboutRun(run, loss);
  if (!HasWholePlan(verdict.Run()))
    throw InputError(run.string() + " has lost its plan, so it cannot be resumed: start a new run");
  const pb::Plan& plan = verdict.Run().plan();
  if (verdict.Run().exec_ranks() > 0 || plan.has_stress()) {
    throw InputError(run.string() + " was not made by `rankwatch run`, so it cannot be resumed");
  }
  const PlanOptions& keys = options.plan;
  const bool any_option =
      keys.timeout_s || keys.startup_timeout_s || keys.stall_timeout_s ||
      HasOptionsForEntries(keys) || keys.jobs || keys.retries || keys.isolate ||
      keys.clean_leftovers || !options.entries.empty() || !options.filters.empty() ||
      !options.plan.platforms.empty() || !options.labels.empty() || options.rerun_failed ||
      options.run_waived || options.strict_requirements || options.fail_fast || options.debug ||
      options.cuda_dumps || options.shard || !options.durations.empty() || options.history ||
      !keys.retry_on.empty() || !keys.infrastructure.empty() || options.core_budget_bytes > 0 ||
      options.witness != pb::Tier::automatic;
  const bool given = options.suite || !options.command.empty();
  if (given ? !IsSamePlan(plan, NewPlan(options, redactor), redactor) : any_option) {
    throw InputError(
        fmt::format("a resumed run keeps its suite and options: use just rankwatch run --resume {}",
                    run.string()));
  }
  if (!given) RecoverSecrets(plan, redactor);
  return plan;
}

}  // namespace

pb::Plan PlanOfRun(const RunOptions& options, Redactor& redactor) {
  return options.resume ? PlanToResume(options, *options.resume, redactor)
                        : NewPlan(options, redactor);
}

void RecoverSecrets(const pb::Plan& stored, Redactor& redactor) {
  std::string trouble;
  std::error_code error;
  try {
    if (redactor.Missing(stored) && std::filesystem::is_regular_file(stored.suite_file(), error))
      redactor.Learn(PlanSuite(stored.suite_file(), {}));
  } catch (const InputError& refusal) {
    trouble = fmt::format(" ({})", refusal.what());
  }
  redactor.Learn(stored);
  redactor.LearnExported(stored);
  if (const std::optional<std::string> name = redactor.Missing(stored)) {
    throw InputError(
        fmt::format("the run's secret {} was not stored{}: export it, or give the suite file or "
                    "the command again",
                    *name, trouble));
  }
}

}  // namespace rankwatch
