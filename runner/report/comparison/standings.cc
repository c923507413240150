#include "runner/report/comparison/standings.h"

#include <algorithm>

#include "proto/causes.h"
#include "runner/report/model/attribution.h"
#include "runner/report/model/test_outcome.h"

namespace rankwatch {
namespace {

int Gravity(const pb::TestResult& test) {
  if (IsRed(test)) return 4;
  if (test.outcome() == pb::Outcome::flaky) return 3;
  if (test.outcome() == pb::Outcome::passed) return 2;
  return test.outcome() == pb::Outcome::not_run ? 0 : 1;
}

std::vector<FailureKind> FailureKindsOf(const pb::TestResult& test,
                                        const Attribution& attribution) {
  const bool waived = test.outcome() == pb::Outcome::waived;
  std::vector<FailureKind> kinds;
  for (const pb::Finding* finding :
       IsRed(test) ? attribution.ErrorsOf(test) : attribution.WarningsOf(test)) {
    // Whether a failure left its peers stuck is a matter of timing: it is the same failure.
    if (finding->cause() == pb::Cause::rank_failed) continue;
    if (IsRed(test) || IsOfRedTry(*finding, test) || (waived && finding->has_waiver())) {
      kinds.push_back({finding, finding->summary()});
    }
  }
  if (const pb::Finding* cause = attribution.FollowedBy(test); cause && IsRed(test))
    return {{cause, cause->summary()}};
  // A retry that repeats a signature has no finding of its own.
  bool failure_has_finding = false;
  const auto add_if_plain = [&](int number, pb::Outcome::Value outcome, const std::string& message,
                                const auto& sites) {
    const bool failed = outcome == pb::Outcome::failed;
    const bool explained = std::ranges::any_of(kinds, [&](const FailureKind& kind) {
      return kind.finding && kind.finding->attempt() == number;
    });
    failure_has_finding = failure_has_finding || (failed && explained);
    if (explained || (number > 0 && (!failed || failure_has_finding))) return;
    std::vector<FailureKind> plain;
    for (const pb::FailureSite& site : sites)
      plain.push_back({nullptr, site.summary().empty() ? message : site.summary(), &site});
    if (plain.empty()) plain.push_back({nullptr, message});
    kinds.insert(number == 0 ? kinds.begin() : kinds.end(), plain.begin(), plain.end());
  };
  const pb::Outcome::Value first = waived ? test.unwaived_outcome() : test.outcome();
  if (IsRed(first)) add_if_plain(0, first, test.message(), test.sites());
  for (int number = FirstAttemptNumber(test); const pb::Attempt& attempt : test.attempts()) {
    add_if_plain(number++, attempt.outcome(), attempt.message(), attempt.sites());
  }
  return kinds;
}

}  // namespace

std::string_view FailureKind::Signature() const {
  return finding ? std::string_view(finding->signature()) : std::string_view();
}

Standings::Standings(std::span<const pb::Report* const> reports) {
  for (const pb::Report* report : reports) Add(*report);
}

const Standing* Standings::Find(std::string_view entry, std::string_view id) const {
  const auto found = positions_.find({entry, id});
  return found == positions_.end() ? nullptr : &tests_[found->second];
}

std::span<const pb::Finding* const> Standings::WithSignature(std::string_view signature) const {
  const auto found = by_signature_.find(signature);
  if (found == by_signature_.end()) return {};
  return found->second;
}

void Standings::Add(const pb::Report& report) {
  complete_ = complete_ && report.complete();
  const Attribution attribution(report);
  for (const pb::TestResult& test : report.tests()) {
    const auto [position, is_new] =
        positions_.try_emplace({test.entry(), test.id()}, tests_.size());
    if (is_new) tests_.push_back({.test = &test});
    Standing& standing = tests_[position->second];
    if (Gravity(test) > Gravity(*standing.test)) standing = {.test = &test};
    if (Gravity(test) < Gravity(*standing.test)) continue;
    const std::vector<FailureKind> kinds = FailureKindsOf(test, attribution);
    standing.failures.insert(standing.failures.end(), kinds.begin(), kinds.end());
  }
  // Under `stress`, a test that crashed in one round may have failed plainly in another.
  for (const pb::FailureRates& rates : report.stress()) {
    for (const pb::FailureRates::Rate& kind : rates.kinds()) {
      const auto found = positions_.find({rates.entry(), kind.test()});
      if (!kind.signature().empty() || kind.waived() || found == positions_.end()) continue;
      tests_[found->second].failures.push_back({nullptr, kind.summary()});
    }
  }
  for (const pb::Finding* finding : attribution.loose()) {
    const bool from_outside = InfoOf(finding->cause()).kind == CauseInfo::Kind::kEndOfRun;
    if (finding->severity() == pb::Severity::error && !from_outside) loose_.push_back(finding);
  }
  for (const pb::Finding& finding : report.findings()) {
    by_signature_[finding.signature()].push_back(&finding);
  }
}

}  // namespace rankwatch
