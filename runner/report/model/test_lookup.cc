#include "runner/report/model/test_lookup.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <vector>

#include "runner/report/text/printable.h"
#include "runner/text/counted.h"
#include "runner/text/input_error.h"
#include "runner/text/nearest.h"

namespace rankwatch {
namespace {

using Ids = std::set<std::string_view>;

Ids AllIds(const pb::Report& report) {
  Ids ids;
  for (const pb::TestResult& test : report.tests()) ids.insert(test.id());
  for (const pb::Finding& finding : report.findings()) {
    if (!finding.test().empty()) ids.insert(finding.test());
    ids.insert(finding.outer_tests().begin(), finding.outer_tests().end());
  }
  return ids;
}

std::string Listed(const std::vector<std::string>& ids) {
  constexpr size_t kMostIds = 10;
  std::string text;
  for (size_t index = 0; index < std::min(ids.size(), kMostIds); ++index) {
    text += "\n  " + PrintableLine(ids[index]);
  }
  if (ids.size() > kMostIds) text += fmt::format("\n  … {} more", ids.size() - kMostIds);
  return text;
}

}  // namespace

std::string LookUpTest(const pb::Report& report, std::string_view wanted) {
  const Ids ids = AllIds(report);
  if (ids.contains(wanted)) return std::string(wanted);
  std::vector<std::string> matches;
  for (const std::string_view id : ids) {
    if (id.find(wanted) != std::string_view::npos) matches.emplace_back(id);
  }
  if (matches.size() == 1) return matches.front();
  const std::string shown = PrintableLine(wanted);
  if (!matches.empty()) {
    throw InputError(
        fmt::format("'{}' matches {} tests:{}", shown, matches.size(), Listed(matches)));
  }
  const std::string nearest =
      Listed(NearestIds(wanted, std::vector<std::string>(ids.begin(), ids.end())));
  throw InputError(fmt::format("'{}' matches none of this run's {}{}{}", shown,
                               Counted(ids.size(), "test"),
                               nearest.empty() ? "" : "; nearest:", nearest));
}

}  // namespace rankwatch
