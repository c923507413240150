#include "runner/report/github/annotations.h"

#include <fmt/format.h>

#include <map>

#include "runner/report/model/attribution.h"
#include "runner/report/model/recurrence.h"
#include "runner/report/model/test_outcome.h"
#include "runner/report/text/printable.h"
#include "runner/report/text/stack_text.h"
#include "runner/report/text/wording.h"

namespace rankwatch {

namespace {

struct SourceLine {
  std::string file;
  int line = 0;
};

std::string PercentEscaped(std::string_view text, std::string_view specials) {
  std::string escaped;
  for (const char c : text)
    escaped += specials.find(c) == std::string_view::npos
                   ? std::string(1, c)
                   : fmt::format("%{:02X}", static_cast<int>(c));
  return escaped;
}

class Annotations {
 public:
  explicit Annotations(const RepositoryPath& path_of) : path_of_(path_of) {}

  bool HasRoom(std::string_view level) { return counts_[level] < kMostOfLevel; }

  // It stands at the first of `places` that is in the repository.
  void Add(std::string_view level, const std::vector<SourceLine>& places, const std::string& title,
           const std::string& message) {
    constexpr std::string_view kOfProperty = "%\r\n:,";
    constexpr size_t kMostLines = 12;
    ++counts_[level];
    text_ += fmt::format("::{} ", level);
    for (const auto& [file, line] : places) {
      const std::string path = file.empty() ? "" : path_of_(file);
      if (path.empty()) continue;
      text_ += fmt::format("file={},line={},", PercentEscaped(PrintableLine(path), kOfProperty),
                           std::max(line, 1));
      break;
    }
    text_ += fmt::format("title={}::{}\n", PercentEscaped(Headline(title), kOfProperty),
                         PercentEscaped(FirstLines(message, kMostLines), "%\r\n"));
  }

  const std::string& text() const { return text_; }

 private:
  static constexpr int kMostOfLevel = 10;

  const RepositoryPath& path_of_;
  std::map<std::string_view, int> counts_;
  std::string text_;
};

void AddPlacesOfTest(const pb::TestResult& test, std::vector<SourceLine>& places) {
  for (const pb::FailureSite& site : test.sites()) places.push_back({site.file(), site.line()});
  // pytest counts lines from 0.
  places.push_back(
      {test.file(), test.line() + (test.id().find("::") == std::string::npos ? 0 : 1)});
}

std::vector<SourceLine> PlacesOf(const pb::Finding& finding, const pb::Report& report) {
  std::vector<SourceLine> places;
  for (const Frames* stack : {&finding.device_stack(), &finding.sender_where(), &finding.where(),
                              &finding.python_stack()}) {
    for (const pb::Frame& frame : *stack) places.push_back({frame.file(), frame.line()});
  }
  for (const pb::TestResult& test : report.tests()) {
    if (test.id() == OutermostTest(finding) && test.entry() == finding.entry())
      AddPlacesOfTest(test, places);
  }
  return places;
}

}  // namespace

std::string GithubAnnotations(const pb::Report& report, const RepositoryPath& path_of) {
  Annotations annotations(path_of);
  for (const Recurrence& bug : RecurrencesOf(report)) {
    const pb::Finding& finding = bug.First();
    const std::string_view level = finding.severity() == pb::Severity::error ? "error" : "warning";
    if (finding.has_waiver() || !annotations.HasRoom(level)) continue;
    annotations.Add(level, PlacesOf(finding, report),
                    fmt::format("{} in {}", InfoOf(finding.cause()).title, SubjectOf(finding)),
                    InfrastructureMark(finding.infrastructure()) + finding.summary() + "\n" +
                        WhereText(finding.where()));
  }
  const Attribution attribution(report);
  for (const pb::TestResult& test : report.tests()) {
    if (!IsRed(test) || !attribution.ErrorsOf(test).empty() || attribution.FollowedBy(test) ||
        !annotations.HasRoom("error"))
      continue;
    std::vector<SourceLine> places;
    AddPlacesOfTest(test, places);
    annotations.Add("error", places, test.id() + " " + OutcomePhrase(test.outcome()), GistOf(test));
  }
  return annotations.text();
}

}  // namespace rankwatch
