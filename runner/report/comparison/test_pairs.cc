#include "runner/report/comparison/test_pairs.h"

#include <algorithm>
#include <list>
#include <set>
#include <unordered_map>

#include "runner/report/model/test_outcome.h"
#include "runner/report/text/printable.h"

namespace rankwatch {
namespace {

bool EndedAlike(const Standing& base, const Standing& now) {
  return IsRed(*now.test) ? FirstNewFailure(&base, now) == nullptr
                          : base.test->outcome() == now.test->outcome();
}

}  // namespace

std::vector<TestPair> PairTests(const Standings& base, const Standings& now) {
  std::unordered_map<std::string_view, std::list<const Standing*>> spare;
  for (const Standing& old : base.tests()) {
    if (!now.Find(old.test->entry(), old.test->id())) spare[old.test->id()].push_back(&old);
  }
  std::vector<TestPair> pairs;
  for (const Standing& standing : now.tests()) {
    pairs.push_back({base.Find(standing.test->entry(), standing.test->id()), &standing});
  }
  for (const bool only_alike : {true, false}) {
    for (TestPair& pair : pairs) {
      const auto same_id = pair.base ? spare.end() : spare.find(pair.now->test->id());
      if (same_id == spare.end()) continue;
      const auto partner = std::ranges::find_if(same_id->second, [&](const Standing* old) {
        return !only_alike || EndedAlike(*old, *pair.now);
      });
      if (partner == same_id->second.end()) continue;
      pair.base = *partner;
      same_id->second.erase(partner);
    }
  }
  for (const Standing& old : base.tests()) {
    const auto same_id = spare.find(old.test->id());
    if (same_id != spare.end() && std::ranges::count(same_id->second, &old) > 0) {
      pairs.push_back({.base = &old});
    }
  }
  return pairs;
}

const FailureKind* FirstNewFailure(const Standing* base, const Standing& now) {
  const bool was_flaky = base && base->test->outcome() == pb::Outcome::flaky;
  const auto identity = [&](const FailureKind& kind) {
    return std::pair(kind.Signature(), was_flaky && !kind.finding ? Headline(kind.message) : "");
  };
  std::set<std::pair<std::string_view, std::string>> known;
  if (was_flaky || (base && IsRed(*base->test))) {
    for (const FailureKind& kind : base->failures) known.insert(identity(kind));
  }
  const auto first = std::ranges::find_if(
      now.failures, [&](const FailureKind& kind) { return !known.contains(identity(kind)); });
  return first == now.failures.end() ? nullptr : &*first;
}

}  // namespace rankwatch
