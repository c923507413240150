#include "runner/report/model/attribution.h"

#include <map>
#include <string_view>
#include <utility>

#include "runner/report/model/test_outcome.h"

namespace rankwatch {
namespace {

using EntryAndTest = std::pair<std::string_view, std::string_view>;

EntryAndTest OwnerOf(const pb::Finding& finding) {
  return {finding.entry(), OutermostTest(finding)};
}

}  // namespace

Attribution::Attribution(const pb::Report& report) {
  std::map<EntryAndTest, const pb::TestResult*> owners;
  for (const pb::Finding& finding : report.findings()) owners.emplace(OwnerOf(finding), nullptr);
  for (const pb::TestResult& test : report.tests()) {
    const auto owner = owners.find({test.entry(), test.id()});
    if (owner != owners.end()) owner->second = &test;
  }
  for (const pb::Finding& finding : report.findings()) {
    const pb::TestResult* test = owners.at(OwnerOf(finding));
    if (!finding.followers().empty() && finding.severity() == pb::Severity::error)
      followed_.emplace(EntryAndTest(finding.entry(), finding.signature()), &finding);
    if (test && finding.severity() == pb::Severity::warning) {
      warnings_[test].push_back(&finding);
      if (IsOfRedTry(finding, *test)) retried_[&finding] = test;
    } else if (test && IsRed(*test)) {
      errors_[test].push_back(&finding);
    } else {
      loose_.push_back(&finding);
    }
  }
}

const pb::Finding* Attribution::FollowedBy(const pb::TestResult& test) const {
  const auto found = followed_.find({test.entry(), test.follows()});
  return found == followed_.end() ? nullptr : found->second;
}

Heading Attribution::HeadingFor(const pb::Finding& finding) const {
  return retried_.contains(&finding) ? HeadingOf(*retried_.at(&finding)) : HeadingOf(finding);
}

Attribution::Findings Attribution::ErrorsOf(const pb::TestResult& test) const {
  return errors_.contains(&test) ? errors_.at(&test) : Findings();
}

Attribution::Findings Attribution::WarningsOf(const pb::TestResult& test) const {
  return warnings_.contains(&test) ? warnings_.at(&test) : Findings();
}

}  // namespace rankwatch
