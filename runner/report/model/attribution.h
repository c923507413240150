#pragma once

#include <map>
#include <span>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "proto/report.pb.h"
#include "runner/report/text/wording.h"

namespace rankwatch {

// Tells under which test of a report each finding is shown: its outermost test, within its entry.
// An error is shown only under a red test, so that it can never hide in a green one. The report
// must outlive this.
class Attribution {
 public:
  using Findings = std::span<const pb::Finding* const>;

  explicit Attribution(const pb::Report& report);

  // `test` is an element of the report's tests, not a copy of one.
  Findings ErrorsOf(const pb::TestResult& test) const;
  Findings WarningsOf(const pb::TestResult& test) const;

  // The error that a test follows from; null for none.
  const pb::Finding* FollowedBy(const pb::TestResult& test) const;

  // The finding's own heading, or FLAKY when a retry has made a warning of it.
  Heading HeadingFor(const pb::Finding& finding) const;

  // The findings that are shown under no test, in the report's order.
  Findings loose() const { return loose_; }

 private:
  using ByTest = std::unordered_map<const pb::TestResult*, std::vector<const pb::Finding*>>;

  ByTest errors_;
  ByTest warnings_;
  std::map<std::pair<std::string_view, std::string_view>, const pb::Finding*>
      followed_;  // By entry and signature.
  std::vector<const pb::Finding*> loose_;
  std::unordered_map<const pb::Finding*, const pb::TestResult*> retried_;
};

}  // namespace rankwatch
