#include "runner/report/comparison/test_changes.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <unordered_set>

#include "runner/report/comparison/test_pairs.h"
#include "runner/report/model/test_outcome.h"
#include "runner/report/text/printable.h"
#include "runner/report/text/wording.h"

namespace rankwatch {
namespace {

using TestChange = pb::Comparison::Change;
using ChangedItem = pb::Comparison::Item;

void DescribeFailure(const FailureKind& kind, ChangedItem& item) {
  item.set_summary(std::string(kind.message));
  if (kind.site && !kind.site->file().empty()) {
    pb::Frame& frame = *item.add_where();
    frame.set_function(Headline(kind.site->code()));
    frame.set_file(kind.site->file());
    frame.set_line(kind.site->line());
  }
  if (!kind.finding) return;
  item.set_cause(pb::Cause::Value_Name(kind.finding->cause()));
  item.set_signature(kind.finding->signature());
  *item.mutable_where() = kind.finding->where();
  item.set_reproduce(kind.finding->reproduce());
  item.set_waive(kind.finding->waive());
}

void AddKnownPlaces(const Standings& base, ChangedItem& item) {
  constexpr int kMostPlaces = 3;
  if (item.signature().empty()) return;
  for (const pb::Finding* finding : base.WithSignature(item.signature())) {
    const bool is_same = finding->entry() == item.entry() && OutermostTest(*finding) == item.id();
    if (is_same) continue;
    std::string place = SubjectOf(*finding);
    if (place == item.id()) place = "entry " + finding->entry();
    if (std::ranges::count(item.known_in(), place) == 0) item.add_known_in(place);
    if (item.known_in_size() == kMostPlaces) return;
  }
}

std::string BaselinePhrase(const Standing* base) {
  if (!base) return "not in the baseline";
  const pb::TestResult& test = *base->test;
  std::string phrase = OutcomePhrase(test.outcome()) + " in the baseline";
  if (test.outcome() == pb::Outcome::waived) return phrase + " by " + WaiverPhrase(test.waiver());
  if (base->failures.empty()) return phrase;
  const pb::Finding* finding = base->failures.front().finding;
  return fmt::format("{}: {}", phrase,
                     finding
                         ? fmt::format("{}, signature {}", pb::Cause::Value_Name(finding->cause()),
                                       finding->signature())
                         : Headline(base->failures.front().message));
}

TestChange::Value ChangeOfPresentTest(const Standing* base, const Standing& now) {
  const pb::Outcome::Value outcome = now.test->outcome();
  if (IsRed(*now.test)) {
    return FirstNewFailure(base, now) ? TestChange::new_failure : TestChange::old_failure;
  }
  if (outcome == pb::Outcome::flaky) return TestChange::flaky;
  if (!base) return TestChange::added;
  const pb::Outcome::Value before = base->test->outcome();
  if (outcome == before) return TestChange::unchanged;
  if (outcome == pb::Outcome::waived) return TestChange::waived;
  if (outcome != pb::Outcome::passed) {
    return HasResult(*base->test) ? TestChange::not_run : TestChange::unchanged;
  }
  // One pass of a test that fails now and then proves nothing.
  return IsRed(before) || IsRed(base->test->unwaived_outcome()) ? TestChange::fixed
                                                                : TestChange::unchanged;
}

class ChangeFinder {
 public:
  ChangeFinder(const Standings& base, const Standings& now)
      : base_(base), now_(now), pairs_(PairTests(base, now)) {
    for (const auto& [old, standing] : pairs_) {
      if (standing && standing->test->outcome() == pb::Outcome::not_run) {
        entries_cut_.insert((old ? old : standing)->test->entry());
      }
      if (!standing || !HasResult(*standing->test)) continue;
      const std::string_view id = standing->test->id();
      if (id.find("::") != std::string_view::npos) files_run_.insert(id.substr(0, id.find("::")));
      entries_run_.insert((old ? old : standing)->test->entry());
    }
  }

  void AddTests(int cell, pb::Comparison& comparison) const {
    for (const TestPair& pair : pairs_) {
      const TestChange::Value change = pair.now ? ChangeOfPresentTest(pair.base, *pair.now)
                                                : ChangeOfAbsentTest(*pair.base->test);
      if (change == TestChange::unchanged) continue;
      ChangedItem& item = *comparison.add_tests();
      item.set_change(change);
      item.set_cell(cell);
      DescribeTest(pair, item);
    }
  }

  void AddFindings(int cell, pb::Comparison& comparison) const {
    using Key = std::pair<std::string_view, std::string_view>;
    const auto key = [](const pb::Finding* one) { return Key(one->test(), one->signature()); };
    const auto add = [&](const pb::Finding* finding, TestChange::Value change) {
      ChangedItem& item = *comparison.add_findings();
      item.set_id(finding->test());
      item.set_entry(finding->entry());
      item.set_change(change);
      item.set_cell(cell);
      DescribeFailure({finding, finding->summary()}, item);
      if (change == TestChange::new_failure) AddKnownPlaces(base_, item);
    };
    std::set<Key> known;
    for (const pb::Finding* finding : base_.loose()) known.insert(key(finding));
    std::set<Key> told;
    for (const pb::Finding* finding : now_.loose()) {
      if (!told.insert(key(finding)).second) continue;
      add(finding,
          known.contains(key(finding)) ? TestChange::old_failure : TestChange::new_failure);
    }
    for (const pb::Finding* finding : base_.loose()) {
      if (!told.insert(key(finding)).second) continue;
      const auto again = now_.WithSignature(finding->signature());
      if (std::ranges::any_of(again, &pb::Finding::has_waiver)) {
        add(finding, TestChange::waived);
      } else if (again.empty()) {
        add(finding, HasRunAgain(finding->entry()) ? TestChange::fixed : TestChange::not_run);
      }
    }
  }

 private:
  bool HasRunAgain(std::string_view entry) const {
    return now_.complete() && entries_run_.contains(entry) && !entries_cut_.contains(entry);
  }

  // An entry that is skipped or waived as a whole, or a file that cannot be collected, is one test.
  const Standing* StandIn(const pb::TestResult& absent) const {
    const std::string_view id = absent.id();
    const Standing* file = now_.Find(absent.entry(), id.substr(0, id.find("::")));
    if (file) return file;
    const Standing* entry = now_.Find(absent.entry(), absent.entry());
    return entry && !entries_run_.contains(absent.entry()) ? entry : nullptr;
  }

  TestChange::Value ChangeOfAbsentTest(const pb::TestResult& test) const {
    // A file or an entry is a test only while it fails or is left out as a whole.
    const bool opened =
        files_run_.contains(test.id()) || (test.id() == test.entry() && HasRunAgain(test.entry()));
    if (opened) return IsRed(test) ? TestChange::fixed : TestChange::unchanged;
    const Standing* stand_in = StandIn(test);
    if (!stand_in && now_.complete()) return TestChange::removed;
    if (!HasResult(test)) return TestChange::unchanged;
    const bool waived = stand_in && stand_in->test->outcome() == pb::Outcome::waived;
    return waived ? TestChange::waived : TestChange::not_run;
  }

  void DescribeTest(const TestPair& pair, ChangedItem& item) const {
    const auto& [base, now] = pair;
    const pb::TestResult& test = *(now ? now : base)->test;
    item.set_id(test.id());
    item.set_entry(test.entry());
    if (now) item.set_outcome(pb::Outcome::Value_Name(test.outcome()));
    item.set_infrastructure(now && IsOnlyInfrastructure(test));
    if (base) {
      item.set_base_outcome(pb::Outcome::Value_Name(base->test->outcome()));
      std::set<std::string_view> signatures;
      for (const FailureKind& kind : base->failures) {
        if (kind.finding) signatures.insert(kind.Signature());
      }
      for (const std::string_view signature : signatures)
        item.add_base_signatures(std::string(signature));
    }
    if (item.change() == TestChange::new_failure) {
      DescribeFailure(*FirstNewFailure(base, *now), item);
      AddKnownPlaces(base_, item);
    } else if (now && !now->failures.empty()) {
      DescribeFailure(now->failures.front(), item);
    } else if (base && !base->failures.empty()) {
      DescribeFailure(base->failures.front(), item);
    }
    if (item.change() != TestChange::added) item.set_note(NoteOn(pair, item.change()));
  }

  std::string NoteOn(const TestPair& pair, TestChange::Value change) const {
    if (change != TestChange::not_run && change != TestChange::waived) {
      return BaselinePhrase(pair.base);
    }
    const Standing* now = pair.now ? pair.now : StandIn(*pair.base->test);
    std::string why = "the run is incomplete";
    if (now) {
      const std::string gist = Headline(GistOf(*now->test));
      why = change == TestChange::waived ? gist : OutcomePhrase(now->test->outcome());
      if (change != TestChange::waived && !gist.empty()) why += ": " + gist;
      if (now != pair.now) why = now->test->id() + " " + why;
    }
    return why + "; " + BaselinePhrase(pair.base);
  }

  const Standings& base_;
  const Standings& now_;
  std::vector<TestPair> pairs_;
  std::unordered_set<std::string_view> files_run_;
  // Entries, by their names in the baseline, in which some test ran, or some test was not reached.
  std::set<std::string_view> entries_run_;
  std::set<std::string_view> entries_cut_;
};

}  // namespace

void AddTestChanges(const Standings& base, const Standings& now, int cell,
                    pb::Comparison& comparison) {
  const ChangeFinder finder(base, now);
  finder.AddTests(cell, comparison);
  finder.AddFindings(cell, comparison);
}

}  // namespace rankwatch
