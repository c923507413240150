#include "runner/verdict/gpu/gpu_suspects.h"

#include <algorithm>
#include <set>

#include "runner/verdict/gpu/gpu_errors.h"

namespace rankwatch {
namespace {

// A fault or another's signal has its own cause, whatever a GPU did meanwhile.
bool MayAnswerAnError(const Incident& root) {
  switch (root.diagnosis.cause) {
    case pb::Cause::abort:
    case pb::Cause::uncaught_exception:
    case pb::Cause::early_exit:
    case pb::Cause::mpi_abort:
    case pb::Cause::python_exception:
      return true;
    case pb::Cause::killed:
      return root.ending->signal().sender().relation() == pb::Sender::SELF;
    case pb::Cause::unknown:
      return root.ending && root.ending->has_exit_code();
    default:
      return root.IsHang();
  }
}

std::string ReasonOfRoot(const GangRecord& gang, const Incident& root) {
  if (root.traceback) return ReasonOf(*root.traceback);
  const TestRecord* test = root.Tests().empty() ? nullptr : gang.Test(root.Tests()[0]);
  const pb::Event* failure = test ? test->FirstFailure() : nullptr;
  if (root.IsHang() && failure && failure->test_failed().passed_limit_s() == 0)
    return ReasonOf(failure->test_failed());
  return ReasonIn(root.last_output, root.diagnosis.cause == pb::Cause::uncaught_exception);
}

// Among those of its ranks and inner tests, the first that speaks of CUDA, or else the first.
const pb::Event& TellingFailure(const GangRecord& gang, const std::string& id,
                                const pb::Event& first) {
  const auto rank = [](const pb::Event& event) {
    const std::string reason = ActualErrorIn(ReasonOf(event.test_failed()));
    const bool tells = !StickyCudaErrorIn(reason).empty() || !GpuOomIn(reason).empty();
    return std::tuple(!tells, event.time_ns(), event.worker());
  };
  const pb::Event* best = &first;
  for (const pb::Event& event : gang.evidence.DuringAny({id})) {
    const TestChain& tests = event.test_failed().tests();
    if (&event != best && !tests.empty() && tests[0] == id && rank(event) < rank(*best))
      best = &event;
  }
  return *best;
}

Suspect SuspectOfFailure(const GangRecord& gang, const std::string& id, const pb::Event& first) {
  const pb::Event& event = TellingFailure(gang, id, first);
  const pb::TestFailed& failure = event.test_failed();
  Incident root{.time = std::min(event.time_ns(), first.time_ns()),
                .worker = event.worker(),
                .diagnosis = {.predicate = "failed"},
                .outcome = pb::Outcome::failed};
  root.process.set_pid(failure.pid());
  if (failure.pid() != gang.Worker(root.worker).start.pid())
    root.process.add_ancestors(gang.Worker(root.worker).start.pid());
  *root.process.mutable_whereabouts()->mutable_tests() = failure.tests();
  root.process.mutable_whereabouts()->set_phase(failure.phase());
  *root.process.add_threads()->mutable_python_stack() = failure.python_stack();
  const auto& outputs = gang.Test(id)->ReadDetails().outputs;
  if (outputs.contains(root.worker)) root.last_output = outputs.at(root.worker);
  return {.chain = {std::move(root)}, .reason = ReasonOf(failure), .is_failure = true};
}

}  // namespace

std::string StickyErrorOf(const Suspect& suspect) {
  return StickyCudaErrorIn(ActualErrorIn(suspect.reason));
}

void Rediagnose(Incident& root, Diagnosis diagnosis) {
  root.outcome = root.traceback ? pb::Outcome::failed : OutcomeAsRoot(root);
  diagnosis.predicate += (root.traceback ? ": it " : ", and then ") + root.diagnosis.predicate;
  for (const std::string& line : root.diagnosis.evidence) {
    const bool is_told = std::ranges::any_of(diagnosis.evidence, [&](const std::string& told) {
      return line.find(told) != std::string::npos;
    });
    if (!is_told) diagnosis.evidence.push_back(line);
  }
  root.diagnosis = std::move(diagnosis);
}

std::vector<Suspect> TakeSuspects(const GangRecord& gang, const Focus& focus,
                                  std::vector<Chain>& chains) {
  std::vector<Suspect> suspects;
  std::vector<Chain> others;
  std::set<std::string> explained_tests;
  for (Chain& chain : chains) {
    if (!chain.root.Tests().empty() && HarmOf(gang, chain) == Harm::kRed)
      explained_tests.insert(chain.root.Tests()[0]);
    explained_tests.insert(chain.later_failures.begin(), chain.later_failures.end());
    if (MayAnswerAnError(chain.root)) {
      std::string reason = ReasonOfRoot(gang, chain.root);
      suspects.push_back({std::move(chain), std::move(reason)});
    } else {
      others.push_back(std::move(chain));
    }
  }
  chains = std::move(others);
  const auto suspect = [&](const std::string& id) {
    const TestRecord* test = gang.Test(id);
    const pb::Event* failure = test ? test->FirstFailure() : nullptr;
    if (failure && !explained_tests.contains(id) &&
        failure->time_ns() < gang.cut_at.value_or(INT64_MAX))
      suspects.push_back(SuspectOfFailure(gang, id, *failure));
  };
  if (focus) {
    std::ranges::for_each(*focus, suspect);
  } else {
    for (const std::string_view id : gang.names.Ids()) suspect(std::string(id));
  }
  std::ranges::stable_sort(suspects, {}, [](const Suspect& each) { return each.chain.root.time; });
  return suspects;
}

}  // namespace rankwatch
