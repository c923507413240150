#include "runner/report/test_lookup.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <tuple>
#include <vector>

#include "runner/report/printable.h"
#include "runner/report/wording.h"
#include "runner/text/input_error.h"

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

// Likeness is the number of `wanted`'s three-letter pieces in an id. Unlike an edit distance it
// does not mind that people type only a part of a long id.
std::vector<std::string_view> Nearest(const Ids& ids, std::string_view wanted) {
  constexpr size_t kPiece = 3;
  constexpr size_t kMostIds = 3;
  if (wanted.size() < kPiece) return {};
  const size_t pieces = wanted.size() - kPiece + 1;
  std::vector<std::tuple<size_t, size_t, std::string_view>> ranking;
  for (const std::string_view id : ids) {
    size_t missing = 0;
    for (size_t start = 0; start < pieces; ++start) {
      if (id.find(wanted.substr(start, kPiece)) == std::string_view::npos) ++missing;
    }
    if (2 * missing <= pieces) ranking.emplace_back(missing, id.size(), id);
  }
  std::ranges::sort(ranking);
  std::vector<std::string_view> nearest;
  for (const auto& [missing, size, id] : ranking) {
    if (nearest.size() < kMostIds) nearest.push_back(id);
  }
  return nearest;
}

std::string Listed(const std::vector<std::string_view>& ids) {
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
  std::vector<std::string_view> matches;
  for (const std::string_view id : ids) {
    if (id.find(wanted) != std::string_view::npos) matches.push_back(id);
  }
  if (matches.size() == 1) return std::string(matches.front());
  const std::string shown = PrintableLine(wanted);
  if (!matches.empty()) {
    throw InputError(
        fmt::format("'{}' matches {} tests:{}", shown, matches.size(), Listed(matches)));
  }
  const std::string nearest = Listed(Nearest(ids, wanted));
  throw InputError(fmt::format("'{}' matches none of this run's {}{}{}", shown,
                               Counted(ids.size(), "test"),
                               nearest.empty() ? "" : "; nearest:", nearest));
}

}  // namespace rankwatch
