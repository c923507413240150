#include "runner/report/html/page_data.h"

#include <fmt/format.h>

#include <cmath>
#include <deque>
#include <ranges>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "proto/causes.h"
#include "runner/report/html/script_json.h"
#include "runner/report/html/wording.h"
#include "runner/report/model/test_outcome.h"
#include "runner/report/sections/nccl_sections.h"
#include "runner/report/sections/test_sections.h"
#include "runner/report/text/wording.h"
#include "runner/text/phrases.h"
#include "runner/text/utf8.h"

namespace rankwatch {
namespace {

// Texts that the data refers to by position, each once. The empty one is at 0.
class TextPool {
 public:
  TextPool() { Add(""); }

  int Add(std::string_view text) {
    if (const auto found = positions_.find(text); found != positions_.end()) return found->second;
    bytes_ += text.size();
    return positions_.emplace(texts_.emplace_back(text), positions_.size()).first->second;
  }

  // The same for text that may be long. Once the pool is full, only its start is kept.
  int AddLong(std::string_view text) {
    constexpr size_t kFullBytes = 8 << 20;
    constexpr size_t kStartBytes = 100;
    if (bytes_ < kFullBytes || text.size() <= kStartBytes || positions_.contains(text))
      return Add(text);
    cut_ = true;
    return Add(TextHead(text, kStartBytes) + " [...]");
  }

  const std::deque<std::string>& texts() const { return texts_; }
  bool cut() const { return cut_; }

 private:
  std::deque<std::string> texts_;
  std::unordered_map<std::string_view, int> positions_;
  size_t bytes_ = 0;
  bool cut_ = false;
};

// Where the part of an id ends that its neighbours are likely to share.
size_t StemLength(std::string_view id) {
  const size_t parameters = id.find('[');
  return (parameters == std::string_view::npos ? id.find_last_of(":./") : parameters) + 1;
}

// A title and a text for each further thing that is known of a test.
std::vector<int> TestPassages(const pb::TestResult& test, TextPool& pool) {
  std::vector<int> passages;
  const auto add = [&](std::string_view title, std::string_view text) {
    if (!text.empty()) passages.insert(passages.end(), {pool.Add(title), pool.AddLong(text)});
  };
  if (test.has_waiver()) add("Waiver, " + WaiverPlace(test.waiver()), test.waiver().text());
  if (test.has_waiver() && GistOf(test) != test.message()) add("Its own message", test.message());
  if (!test.failed_ranks().empty())
    add("Failed on", RanksPhrase({test.failed_ranks().begin(), test.failed_ranks().end()}));
  add("Evidence", Joined(EvidenceSectionOfTest(test).rows, "\n"));
  if (!test.stacks().empty()) add("Stack traces", Joined(StacksSectionOfTest(test).rows, "\n"));
  if (!test.left_behind().empty())
    add("Left behind", Joined(LeftoversSectionOfTest(test).rows, "\n"));
  add("Reproduce", test.reproduce());
  add("Details", test.details());
  add("Output", test.output());
  for (int number = FirstAttemptNumber(test); const pb::Attempt& attempt : test.attempts()) {
    add(fmt::format("Try {}: {} after {}", ++number, OutcomePhrase(attempt.outcome()),
                    SecondsPhrase(attempt.duration_s())),
        attempt.message() + "\n" + attempt.details());
    add("Its output", attempt.output());
  }
  add("NCCL warnings", Joined(NcclSectionOfTest(test).rows, "\n"));
  add("Libraries", Joined(LibrariesSectionOfTest(test, Detail::kFull).rows, "\n"));
  return passages;
}

void WriteTestColumns(ScriptJson& json, const pb::Report& report, TextPool& pool) {
  using Test = pb::TestResult;
  const auto& tests = report.tests();
  json.Key("stem").List(tests, [&](const Test& test) {
    return pool.Add(std::string_view(test.id()).substr(0, StemLength(test.id())));
  });
  json.Key("rest").List(tests, [](const Test& test) {
    return std::string_view(test.id()).substr(StemLength(test.id()));
  });
  json.Key("entry").List(tests, [&](const Test& test) { return pool.Add(test.entry()); });
  json.Key("outcome").List(tests, &Test::outcome);
  json.Key("duration").List(tests, [](const Test& test) {
    return std::llround(test.duration_s() * 1e6);
  });
  json.Key("message").List(tests, [&](const Test& test) {
    return pool.AddLong(test.running() && test.message().empty()
                            ? "it was running when this report was written"
                            : GistOf(test));
  });
  json.Key("passages").Object([&] {
    for (int position = 0; position < tests.size(); ++position) {
      const std::vector<int> passages = TestPassages(tests[position], pool);
      if (!passages.empty()) json.Key(std::to_string(position)).List(passages);
    }
  });
}

void WriteGangData(ScriptJson& json, const pb::Timeline::Gang& gang, TextPool& pool) {
  using Rank = pb::Timeline::Rank;
  json.Key("entry").Value(pool.Add(gang.entry()));
  json.Key("attempt").Value(gang.attempt());
  json.Key("round").Value(gang.round());
  json.Key("track").Value(gang.track());
  json.Key("start").Value(gang.start_us());
  json.Key("end").Value(gang.end_us());
  json.Key("ranks").Object([&] {
    json.Key("rank").List(gang.ranks(), &Rank::rank);
    json.Key("host").List(gang.ranks(), [&](const Rank& rank) { return pool.Add(rank.host()); });
    json.Key("start").List(gang.ranks(), &Rank::start_us);
    json.Key("end").List(gang.ranks(), &Rank::end_us);
    json.Key("spawned").List(gang.ranks(), &Rank::spawned);
  });
  json.Key("tests").Object([&] {
    json.Key("test").List(gang.tests());
    json.Key("start").List(gang.test_starts_us());
    json.Key("length").List(gang.test_lengths_us());
    json.Key("outcome").List(gang.test_outcomes());
  });
}

void WriteFindingData(ScriptJson& json, const pb::Finding& finding,
                      const pb::Timeline::Setting& setting, TextPool& pool) {
  json.Key("title").Value(pool.Add(InfoOf(finding.cause()).title));
  json.Key("summary").Value(pool.Add(finding.summary()));
  json.Key("subject").Value(pool.Add(SubjectOf(finding)));
  json.Key("signature").Value(pool.Add(finding.signature()));
  json.Key("output").Value(pool.AddLong(finding.last_output()));
  json.Key("warning").Value(finding.severity() == pb::Severity::warning);
  json.Key("gang").Value(setting.gang());
  json.Key("rank").Value(finding.rank());
  json.Key("time").Value(setting.time_us());
  json.Key("then").Object([&] {
    json.Key("rank").List(finding.consequences(), &pb::Consequence::rank);
    json.Key("time").List(setting.consequences_us());
    json.Key("action").List(finding.consequences(), [&](const pb::Consequence& one) {
      return pool.Add(one.is_rank() ? one.action()
                                    : fmt::format("pid {} {}", one.pid(), one.action()));
    });
  });
}

// The position of each finding's test, or -1.
std::vector<int> TestsOfFindings(const pb::Report& report, const Attribution& attribution) {
  std::unordered_map<const pb::Finding*, int> tests;
  for (int position = 0; position < report.tests_size() && !report.findings().empty(); ++position) {
    const pb::TestResult& test = report.tests(position);
    for (const auto findings : {attribution.ErrorsOf(test), attribution.WarningsOf(test)}) {
      for (const pb::Finding* finding : findings) tests[finding] = position;
    }
  }
  std::vector<int> positions;
  for (const pb::Finding& finding : report.findings())
    positions.push_back(tests.emplace(&finding, -1).first->second);
  return positions;
}

}  // namespace

std::string PageData(const pb::Report& report, const pb::Timeline& timeline,
                     const Attribution& attribution) {
  ScriptJson json;
  TextPool pool;
  json.Object([&] {
    json.Key("duration").Value(std::llround(report.duration_s() * 1e6));
    json.Key("outcomes").List(std::views::iota(0, pb::Outcome::Value_ARRAYSIZE), [](int outcome) {
      return pb::Outcome::Value_Name(static_cast<pb::Outcome::Value>(outcome));
    });
    json.Key("worstFirst").List(kWorstOutcomeFirst);
    const std::vector<int> tests = TestsOfFindings(report, attribution);
    json.Key("findings").Each(std::views::iota(0, report.findings_size()), [&](int position) {
      json.Object([&] {
        json.Key("test").Value(tests[position]);
        WriteFindingData(json, report.findings(position), timeline.settings(position), pool);
      });
    });
    json.Key("tests").Object([&] { WriteTestColumns(json, report, pool); });
    json.Key("gangs").Each(timeline.gangs(), [&](const pb::Timeline::Gang& gang) {
      json.Object([&] { WriteGangData(json, gang, pool); });
    });
    json.Key("cut").Value(pool.cut());
    json.Key("texts").List(pool.texts());
  });
  return std::move(json).Finish();
}

}  // namespace rankwatch
