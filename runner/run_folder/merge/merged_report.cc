#include "runner/run_folder/merge/merged_report.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>

#include "proto/results.h"
#include "runner/run_folder/merge/shard_sets.h"

namespace rankwatch {

namespace {

void NameMachine(const std::string& machine, MergedPart& part) {
  const auto rename = [&](auto* items) {
    for (auto& item : *items) {
      if (!item.entry().empty()) item.set_entry(fmt::format("{} [{}]", item.entry(), machine));
    }
  };
  rename(part.report.mutable_tests());
  rename(part.report.mutable_findings());
  rename(part.report.mutable_problems());
  rename(part.report.mutable_stress());
  rename(part.report.mutable_launches());
  rename(part.timeline.mutable_gangs());
}

// Of two results of one test, the greater stands.
int Concern(const pb::TestResult& test) {
  if (IsRed(test.outcome())) return 4;
  if (test.outcome() == pb::Outcome::flaky) return 3;
  return test.outcome() == pb::Outcome::passed
             ? 2
             : static_cast<int>(test.outcome() != pb::Outcome::not_run);
}

void Delay(std::int64_t us, pb::Timeline& timeline) {
  const auto delay_all = [&](auto* times) {
    for (std::int64_t& time : *times) time += us;
  };
  const auto delay_span = [&](auto& span) {
    span.set_start_us(span.start_us() + us);
    span.set_end_us(span.end_us() + us);
  };
  for (pb::Timeline::Gang& gang : *timeline.mutable_gangs()) {
    delay_span(gang);
    std::ranges::for_each(*gang.mutable_ranks(), delay_span);
    delay_all(gang.mutable_test_starts_us());
  }
  for (pb::Timeline::Setting& setting : *timeline.mutable_settings()) {
    setting.set_time_us(setting.time_us() + us);
    if (setting.has_process_start_us())
      setting.set_process_start_us(setting.process_start_us() + us);
    delay_all(setting.mutable_consequences_us());
  }
}

class Merger {
 public:
  explicit Merger(const pb::Report& earliest) {
    pb::Report& report = merged_.report;
    report.set_schema_version(earliest.schema_version());
    report.set_started(earliest.started());
    report.set_started_ns(earliest.started_ns());
    *report.mutable_labels() = earliest.labels();
    merged_.timeline.set_started_ns(earliest.started_ns());
  }

  void Add(MergedPart& part) {
    const std::int64_t later_ns = part.report.started_ns() - merged_.report.started_ns();
    Delay(later_ns / 1000, part.timeline);
    AddTimeline(AddTests(part.report), part.timeline);
    AddProblems(part);
    pb::Report& report = merged_.report;
    const pb::Report& own = part.report;
    report.set_duration_s(
        std::max(report.duration_s(), own.duration_s() + (static_cast<double>(later_ns) / 1e9)));
    report.add_merged_starts_ns(own.started_ns());
    report.set_witness(std::max(report.witness(), own.witness()));
    report.mutable_findings()->MergeFrom(own.findings());
    report.mutable_launches()->MergeFrom(own.launches());
    report.mutable_stress()->MergeFrom(own.stress());
    AddNew(own.nodes(), *report.mutable_nodes());
    AddNew(own.libraries(), *report.mutable_libraries());
    AddNew(own.waivers(), *report.mutable_waivers());
    notes_.insert(own.notes().begin(), own.notes().end());
    names_.insert(own.name());
    for (const auto& [key, value] : google::protobuf::Map(report.labels())) {
      if (!own.labels().contains(key) || own.labels().at(key) != value)
        report.mutable_labels()->erase(key);
    }
  }

  void AddGap(const std::string& summary) {
    merged_.report.add_problems()->set_summary(summary);
    status_ = kIncomplete;
  }

  ReportAndTimeline Finish() && {
    pb::Report& report = merged_.report;
    if (report.tests().empty() && report.problems().empty()) AddGap("no test ran");
    report.set_name(fmt::to_string(fmt::join(names_, ", ")));
    report.mutable_notes()->Add(notes_.begin(), notes_.end());
    report.set_exit_status(status_);
    report.set_complete(report.problems().empty());
    return std::move(merged_);
  }

 private:
  static constexpr int kIncomplete = 3;

  // Returns their new positions.
  std::vector<int> AddTests(pb::Report& own) {
    pb::Report& report = merged_.report;
    std::vector<int> moved_to;
    for (pb::TestResult& test : *own.mutable_tests()) {
      if (test.launch() > 0) test.set_launch(test.launch() + report.launches_size());
      const auto [position, is_new] =
          positions_.try_emplace({test.entry(), test.id()}, report.tests_size());
      moved_to.push_back(position->second);
      pb::TestResult& kept = is_new ? *report.add_tests() : *report.mutable_tests(position->second);
      if (is_new || Concern(test) > Concern(kept)) kept = std::move(test);
    }
    return moved_to;
  }

  void AddTimeline(const std::vector<int>& moved_to, pb::Timeline& own) {
    const int first_track = tracks_;
    for (pb::Timeline::Gang& gang : *own.mutable_gangs()) {
      for (int& test : *gang.mutable_tests()) test = moved_to.at(test);
      gang.set_track(gang.track() + first_track);
      tracks_ = std::max(tracks_, gang.track() + 1);
    }
    for (pb::Timeline::Setting& setting : *own.mutable_settings()) {
      if (setting.gang() >= 0) setting.set_gang(setting.gang() + merged_.timeline.gangs_size());
    }
    merged_.timeline.mutable_gangs()->MergeFrom(own.gangs());
    merged_.timeline.mutable_settings()->MergeFrom(own.settings());
  }

  void AddProblems(const MergedPart& part) {
    const pb::Report& own = part.report;
    // There may be more shards than tests.
    if (own.has_shard() && own.tests().empty() && own.problems_size() == 1 &&
        own.problems(0).entry().empty() && own.problems(0).summary().starts_with("no test ran"))
      return;
    status_ = std::max(status_, own.exit_status());
    for (const pb::Problem& problem : own.problems()) {
      pb::Problem& told = *merged_.report.add_problems() = problem;
      told.set_summary(fmt::format("{}: {}", part.name, problem.summary()));
    }
  }

  template <typename Message>
  void AddNew(const google::protobuf::RepeatedPtrField<Message>& own,
              google::protobuf::RepeatedPtrField<Message>& all) {
    for (const Message& item : own) {
      if (told_.insert(item.GetTypeName() + item.SerializeAsString()).second) *all.Add() = item;
    }
  }

  ReportAndTimeline merged_;
  std::map<std::pair<std::string, std::string>, int> positions_;  // By entry and id.
  std::set<std::string> notes_;
  std::set<std::string> names_;
  std::set<std::string> told_;
  int tracks_ = 0;
  int status_ = 0;
};

void NoteUnsharedLabels(const std::vector<MergedPart>& parts, pb::Report& merged) {
  std::set<std::string> keys;
  for (const MergedPart& part : parts) {
    for (const auto& [key, value] : part.report.labels()) {
      if (!merged.labels().contains(key)) keys.insert(key);
    }
  }
  if (keys.empty()) return;
  merged.add_notes(fmt::format(
      "the merged runs differ in the label {}, and each test ran under only one of its values",
      fmt::join(keys, ", ")));
}

}  // namespace

ReportAndTimeline MergeReports(std::vector<MergedPart> parts) {
  const auto start = [](const MergedPart& part) {
    return part.trouble.empty() ? part.report.started_ns() : INT64_MAX;
  };
  Merger merger(parts.empty() ? pb::Report() : std::ranges::min_element(parts, {}, start)->report);
  for (const std::string& sentence : MissingShards(parts)) merger.AddGap(sentence);
  const std::vector<std::string> machines = MachineNames(parts);
  for (size_t index = 0; index < parts.size(); ++index) {
    MergedPart& part = parts[index];
    if (!machines[index].empty()) NameMachine(machines[index], part);
    part.trouble.empty() ? merger.Add(part) : merger.AddGap(part.trouble);
  }
  ReportAndTimeline merged = std::move(merger).Finish();
  for (const MergedPart& part : parts) merged.report.add_merged_from(part.name);
  if (std::ranges::all_of(machines, &std::string::empty)) NoteUnsharedLabels(parts, merged.report);
  return merged;
}

}  // namespace rankwatch
