#include "runner/verdict/incidents/chain.h"

#include <algorithm>
#include <set>

namespace rankwatch {
namespace {

bool StartsWith(const TestChain& tests, const TestChain& outer) {
  return outer.size() <= tests.size() && std::equal(outer.begin(), outer.end(), tests.begin());
}

bool TurnsRed(const GangRecord& gang, const Chain& chain) {
  const Incident& root = chain.root;
  if (chain.EndsWorker() || chain.fails_test) return true;
  const TestRecord* test = root.Tests().empty() ? nullptr : gang.Test(root.Tests()[0]);
  if (!test || InnerTestIsUnmoved(gang, root)) return false;
  // What dies in the clean-up after a failure is not its cause.
  const pb::Event* failure = test->FirstFailure();
  if (failure) return root.time <= failure->time_ns() || (root.IsHang() && !root.ending);
  return test->unfinished > 0 && !gang.cut_short;
}

}  // namespace

bool Chain::EndsWorker() const {
  return root.ends_worker || std::ranges::any_of(consequences, &Incident::ends_worker);
}

pb::Outcome::Value Chain::Outcome() const {
  if (!root.traceback) return OutcomeAsRoot(root);
  const auto in_its_test = [&](const Incident& later) {
    return InSameTest(root.process.whereabouts(), later.process.whereabouts());
  };
  for (const Incident& later : consequences) {
    if (in_its_test(later) && (later.IsHang() || later.ends_worker)) return OutcomeAsRoot(later);
  }
  return pb::Outcome::failed;
}

bool Chain::Includes(int worker, int pid) const {
  const auto is_it = [&](const Incident& incident) {
    return incident.worker == worker && incident.process.pid() == pid;
  };
  return is_it(root) || std::ranges::any_of(consequences, is_it);
}

Harm HarmOf(const GangRecord& gang, const Chain& chain) {
  if (chain.harmless) return Harm::kTolerated;
  if (TurnsRed(gang, chain)) return Harm::kRed;
  if (chain.root.traceback) return Harm::kNotWorthTelling;
  // A process that asked to end with its parent, and did, is how many programs clean up.
  const pb::Ending* ending = chain.root.ending;
  const bool as_designed =
      ending && ending->has_parent_death() && !ending->parent_death().parent_lives();
  return as_designed ? Harm::kNotWorthTelling : Harm::kTolerated;
}

bool InnerTestIsUnmoved(const GangRecord& gang, const Incident& root) {
  // An inner test whose process died can pass only in another attempt.
  const bool died =
      root.process.whereabouts().role() == pb::Whereabouts::INNER_TEST_PROCESS || root.IsHang();
  std::set<int> finished_levels;
  for (const pb::Event& event : gang.evidence.OfKinds({pb::Event::kTestFinished})) {
    const TestChain& tests = event.test_finished().tests();
    if (event.worker() != root.worker || tests.size() < 2 || !StartsWith(root.Tests(), tests) ||
        (died && tests.size() == root.Tests().size())) {
      continue;
    }
    if (event.time_ns() >= root.time && finished_levels.insert(tests.size()).second &&
        event.test_finished().result() != pb::TestFinished::FAILED) {
      return true;
    }
  }
  return false;
}

}  // namespace rankwatch
