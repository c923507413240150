#include <fmt/format.h>

#include <algorithm>
#include <iostream>
#include <thread>

#include "runner/cli/commands/commands.h"
#include "runner/cli/commands/coordinating.h"
#include "runner/cli/commands/run_plan.h"
#include "runner/cluster/polluter/victim.h"
#include "runner/os/scratch_folder.h"
#include "runner/report/json/json.h"
#include "runner/report/model/test_lookup.h"
#include "runner/report/text/printable.h"
#include "runner/run_folder/merged_folder.h"
#include "runner/spawn/local_redactor.h"
#include "runner/text/counted.h"
#include "runner/text/input_error.h"
#include "runner/text/quoting.h"

namespace rankwatch {
namespace {

// Runs each round of trials as a run of its own, in a folder that is removed after it.
class TrialRounds {
 public:
  TrialRounds(const Victim& victim, AgentLoop& agent_loop, AgentTable& agent_table,
              Redactor& redactor)
      : victim_(victim), agent_loop_(agent_loop), agent_table_(agent_table), redactor_(redactor) {}

  std::vector<bool> Run(const std::vector<PolluterSearch::Trial>& trials) {
    const ScratchFolder scratch;
    std::ostream unseen(nullptr);
    RunWriter writer(RunFolder::Create(scratch.Path() / "trials"), {unseen});
    const RunLog log(writer.Folder().Log(), redactor_);
    Coordinator coordinator(victim_.PlanOf(trials), {MonotonicNow()}, writer, agent_table_,
                            redactor_, SenderFor(agent_loop_, redactor_));
    CoordinateToEnd(coordinator, agent_loop_, agent_table_, redactor_, log, [] {});

    if (writer.Verdicts().Interrupted()) throw std::runtime_error("the search was interrupted");
    if (writer.Verdicts().Gangs().empty())
      throw std::runtime_error(
          "no trial could start here: the test needs more ranks or GPUs, or lacks a requirement");
    std::vector<bool> reds = victim_.RedsIn(writer.Verdicts());
    const size_t most = std::ranges::max(trials, {}, &PolluterSearch::Trial::size).size();
    std::cerr << fmt::format("round {}: {} {}, {} red\n", ++count_, Counted(trials.size(), "trial"),
                             most == 0 ? "alone" : "behind up to " + Counted(most, "test"),
                             std::ranges::count(reds, true));
    return reds;
  }

  int Count() const { return count_; }

 private:
  const Victim& victim_;
  AgentLoop& agent_loop_;
  AgentTable& agent_table_;
  Redactor& redactor_;
  int count_ = 0;
};

std::string PolluterText(const std::string& id, const pb::PolluterResult& result) {
  const std::string test = PrintableLine(id);
  if (result.verdict() == pb::PolluterResult::too_seldom)
    return test + " fails too seldom to tell; `rankwatch stress` gives its rate\n";
  if (result.verdict() == pb::PolluterResult::lasting_state)
    return test +
           " passed alone at first, and now fails alone: a trial has left something outside "
           "its\nprocesses, such as a file. The first round with a red trial ran the test that "
           "leaves it.\n";
  std::string text =
      test + (result.polluters().empty() ? " fails alone\n" : " passes alone, and fails behind:\n");
  for (const std::string& polluter : result.polluters())
    text += "  " + PrintableLine(polluter) + "\n";
  return text + "reproduce: " + PrintableLine(result.reproduce()) + "\n";
}

// Of a merged run, the first in which the test was red.
RunFolder PartWithFailure(const PolluterOptions& options) {
  RunFolder run = RunFolder::Open(options.run);
  if (!IsMergedRun(options.run)) return run;
  const std::string id = LookUpTest(run.ReadReport(), options.test);
  for (const RunFolder& part : PartsOf(run)) {
    const auto was_red = [&](const pb::TestResult& test) {
      return test.id() == id && (HasFailed(test) || !test.attempts().empty());
    };
    if (std::ranges::any_of(part.ReadReport().tests(), was_red)) return part;
  }
  throw InputError(Quoted(id) + " was not red in that run");
}

int SearchPolluter(const PolluterOptions& options, AgentLoop& agent_loop,
                   std::optional<AgentTable>& agent_table) {
  constexpr int kUsualMostTrials = 8;
  Verdict verdict;
  PartWithFailure(options).Replay(verdict);
  if (verdict.Run().exec_ranks() > 0 || verdict.Run().plan().entries().empty())
    throw InputError(options.run.string() +
                     " was not made by `rankwatch run`, or has lost its plan");
  const std::string id = LookUpTest(verdict.Report(), options.test);
  const Victim victim(verdict, id);
  Redactor redactor = LocalRedactor();
  RecoverSecrets(verdict.Run().plan(), redactor);
  agent_table.emplace(agent_loop.Size(), SenderFor(agent_loop, redactor), 0);
  TrialRounds rounds(victim, agent_loop, *agent_table, redactor);
  const int processors = static_cast<int>(std::thread::hardware_concurrency());
  const int slots = options.jobs.value_or(
      std::max(agent_loop.Size(), std::clamp(processors, 1, kUsualMostTrials)));
  const PolluterSearch::Result found =
      PolluterSearch(slots, std::bind_front(&TrialRounds::Run, &rounds))
          .Find(static_cast<int>(victim.Earlier().size()), victim.Suspects());
  pb::PolluterResult result;
  result.set_verdict(found.verdict);
  result.set_rounds(rounds.Count());
  for (const int place : found.polluters) result.add_polluters(victim.Earlier().at(place));
  if (found.verdict == pb::PolluterResult::found ||
      found.verdict == pb::PolluterResult::fails_alone)
    result.set_reproduce(
        victim.ReproduceCommand({result.polluters().begin(), result.polluters().end()}));
  std::cout << (options.json ? MessageJson(result) : PolluterText(id, result)) << std::flush;
  return found.verdict == pb::PolluterResult::found ? 0 : 1;
}

}  // namespace

int PolluterCommand(const PolluterOptions& options) {
  return CoordinateOrServe(std::bind_front(SearchPolluter, std::cref(options)));
}

}  // namespace rankwatch
