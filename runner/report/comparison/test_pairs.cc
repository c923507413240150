#include "runner/report/comparison/test_pairs.h"

#include <re2/re2.h>

#include <algorithm>
#include <list>
#include <set>
#include <unordered_map>

#include "runner/report/model/test_outcome.h"
#include "runner/report/text/printable.h"
#include "runner/stack/exception_type.h"

namespace rankwatch {
namespace {

std::string WithoutFigures(std::string text) {
  static const LazyRE2 kNumber = {R"(\b(0x[[:xdigit:]]+|\d[\d_]*(\.\d*)?([eE][-+]?\d+)?))"};
  RE2::GlobalReplace(&text, *kNumber, "0");
  return text;
}

// Its figures may change, but `r[0] == 1` must not be taken for the `r[1] == 1` below it.
bool IsSameStatement(const pb::FailureSite& before, const pb::FailureSite& after) {
  if (before.code().empty() || after.code().empty()) return true;
  if (WithoutFigures(before.code()) != WithoutFigures(after.code())) return false;
  if (before.alike_above().empty() || after.alike_above().empty())
    return before.code() == after.code() || before.line() == after.line();
  return std::ranges::equal(before.alike_above(), after.alike_above());
}

bool EndedAlike(const Standing& base, const Standing& now) {
  return IsRed(*now.test) ? FirstNewFailure(&base, now) == nullptr
                          : base.test->outcome() == now.test->outcome();
}

bool IsSameFailure(const FailureKind& old, const FailureKind& now, bool was_flaky) {
  if (old.finding || now.finding) return old.Signature() == now.Signature();
  const auto site_of = [](const FailureKind& kind) {
    pb::FailureSite site;
    site.set_exception(ExceptionTypeOf(std::string(kind.message)));
    return kind.site ? *kind.site : site;
  };
  const pb::FailureSite before = site_of(old);
  const pb::FailureSite after = site_of(now);
  const auto agree = [](const std::string& one, const std::string& other) {
    return one.empty() || other.empty() || one == other;
  };
  if (was_flaky && (before.code().empty() || after.code().empty()) &&
      Headline(old.message) != Headline(now.message))
    return false;
  return agree(before.exception(), after.exception()) && agree(before.place(), after.place()) &&
         agree(before.subtest(), after.subtest()) && IsSameStatement(before, after);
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
  const bool had_failures = was_flaky || (base && IsRed(*base->test));
  const auto first = std::ranges::find_if(now.failures, [&](const FailureKind& kind) {
    const auto is_same = [&](const FailureKind& old) {
      return IsSameFailure(old, kind, was_flaky);
    };
    return !had_failures || std::ranges::none_of(base->failures, is_same);
  });
  return first == now.failures.end() ? nullptr : &*first;
}

}  // namespace rankwatch
