#include "runner/verdict/timeline/timeline.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "runner/verdict/timeline/process_index.h"

namespace rankwatch {
namespace {

// Finds a report's tests. They are mostly asked for in its order, and then need no index.
class TestPositions {
 public:
  explicit TestPositions(const pb::Report& report) : tests_(report.tests()) {}

  std::optional<int> Find(const std::string& entry, const std::string& id) {
    if (next_ < tests_.size() && tests_[next_].id() == id && tests_[next_].entry() == entry)
      return next_++;
    if (index_.empty()) {
      for (int position = 0; const pb::TestResult& test : tests_)
        index_[test.entry()].emplace(test.id(), position++);
    }
    const auto& of_entry = index_[entry];
    const auto found = of_entry.find(id);
    if (found == of_entry.end()) return std::nullopt;
    next_ = found->second + 1;
    return found->second;
  }

 private:
  const google::protobuf::RepeatedPtrField<pb::TestResult>& tests_;
  int next_ = 0;
  std::map<std::string, std::unordered_map<std::string_view, int>> index_;  // By entry and id.
};

using FindingKey = std::tuple<std::string_view, std::int64_t, int>;

FindingKey TimelineKeyOf(const pb::Finding& finding) {
  return {finding.entry(), finding.time_ns(), finding.pid()};
}

void AddRankSpans(const GangRecord& gang, RunClock clock, pb::Timeline::Gang& drawn) {
  for (const auto& [number, worker] : gang.workers) {
    if (worker.start.wireup()) continue;
    pb::Timeline::Rank& rank = *drawn.add_ranks();
    rank.set_rank(worker.start.rank());
    rank.set_host(worker.start.host());
    rank.set_start_us(drawn.start_us());
    rank.set_end_us(worker.end ? clock.Since(worker.ended_at) : drawn.end_us());
  }
  if (drawn.ranks().empty()) drawn.add_ranks()->set_start_us(drawn.start_us());
}

void AddTestSpans(const GangRecord& gang, const GangResults& results, TestPositions& positions,
                  RunClock clock, pb::Timeline::Gang& drawn) {
  struct Span {
    std::int64_t start_us;
    int position;
    pb::Outcome::Value outcome;
    double duration_s;
  };
  if (gang.tests.empty()) return;
  std::vector<Span> spans;
  for (const pb::TestResult& result : results.tests) {
    const TestRecord* test = gang.Test(result.id());
    if (!test || test->started == 0) continue;
    if (const auto position = positions.Find(gang.start.entry(), result.id()))
      spans.push_back(
          {clock.Since(test->started), *position, result.outcome(), result.duration_s()});
  }
  std::ranges::stable_sort(spans, {}, &Span::start_us);
  for (const auto& [start_us, position, outcome, duration_s] : spans) {
    drawn.add_tests(position);
    drawn.add_test_starts_us(start_us);
    drawn.add_test_lengths_us(outcome == pb::Outcome::not_run ? drawn.end_us() - start_us
                                                              : std::llround(duration_s * 1e6));
    drawn.add_test_outcomes(outcome);
  }
}

// `free_from` holds the end of each track's last gang.
void PutOnTrack(std::vector<std::int64_t>& free_from, pb::Timeline::Gang& drawn) {
  auto track =
      std::ranges::find_if(free_from, [&](std::int64_t end) { return end <= drawn.start_us(); });
  if (track == free_from.end()) track = free_from.insert(track, 0);
  *track = drawn.end_us();
  drawn.set_track(track - free_from.begin());
}

}  // namespace

pb::Timeline TimelineOf(const Verdict& verdict, const pb::Report& report) {
  // A tree costs a pass over all that is known of its gang.
  constexpr int kMostTreesOfGang = 50;
  const RunClock clock{verdict.Latest() - std::llround(report.duration_s() * 1e9)};
  pb::Timeline timeline;
  timeline.set_started_ns(clock.started_ns);

  TestPositions tests(report);
  std::multimap<FindingKey, int> findings;
  for (const pb::Finding& finding : report.findings()) {
    findings.emplace(TimelineKeyOf(finding), timeline.settings_size());
    pb::Timeline::Setting& setting = *timeline.add_settings();
    setting.set_gang(-1);
    setting.set_time_us(clock.Since(finding.time_ns() > 0 ? finding.time_ns() : verdict.Latest()));
  }

  std::vector<std::int64_t> free_from;
  for (const auto& [id, gang] : verdict.Gangs()) {
    if (gang.latest == 0) continue;
    pb::Timeline::Gang& drawn = *timeline.add_gangs();
    drawn.set_entry(gang.start.entry());
    drawn.set_attempt(gang.start.attempt());
    drawn.set_round(gang.start.round());
    drawn.set_start_us(clock.Since(gang.earliest));
    drawn.set_end_us(clock.Since(gang.ended ? gang.latest : verdict.Latest()));
    PutOnTrack(free_from, drawn);
    AddRankSpans(gang, clock, drawn);
    const GangResults& results = verdict.ResultsOfGang(id);
    AddTestSpans(gang, results, tests, clock, drawn);
    if (results.judgements.empty()) continue;

    const ProcessIndex process_index(gang, verdict.EntryOf(gang), clock, drawn.end_us());
    process_index.AddSpawnedRanks(drawn);
    for (int trees = 0; const Judgement& judgement : results.judgements) {
      const auto found = findings.extract(TimelineKeyOf(judgement.finding));
      if (!found) continue;
      pb::Timeline::Setting& setting = *timeline.mutable_settings(found.mapped());
      setting.set_gang(timeline.gangs_size() - 1);
      process_index.AddTimes(report.findings(found.mapped()), setting);
      if (++trees <= kMostTreesOfGang)
        process_index.AddTree(report.findings(found.mapped()), setting);
    }
  }
  return timeline;
}

}  // namespace rankwatch
