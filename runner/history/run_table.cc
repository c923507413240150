#include "runner/history/run_table.h"

#include <google/protobuf/util/time_util.h>

#include <algorithm>

#include "proto/causes.h"
#include "proto/results.h"
#include "runner/text/fact_names.h"
#include "runner/text/first_line.h"
#include "runner/text/utf8.h"

namespace rankwatch {

namespace {

std::int64_t StartOf(const pb::Report& report) {
  using google::protobuf::util::TimeUtil;
  if (report.started_ns() != 0) return report.started_ns();
  google::protobuf::Timestamp started;
  TimeUtil::FromString(report.started(), &started);
  return TimeUtil::TimestampToNanoseconds(started);
}

char LetterOf(const pb::TestResult& test) {
  if (IsOnlyInfrastructure(test)) return test.outcome() == pb::Outcome::flaky ? 'P' : 'I';
  switch (test.outcome() == pb::Outcome::waived ? test.unwaived_outcome() : test.outcome()) {
    case pb::Outcome::passed:
      return 'P';
    case pb::Outcome::failed:
      return 'F';
    case pb::Outcome::crashed:
      return 'C';
    case pb::Outcome::timed_out:
      return 'T';
    case pb::Outcome::flaky:
      return 'K';
    default:
      return '-';
  }
}

std::vector<std::set<RunTable::Circumstance>> CircumstancesOf(const pb::Report& report) {
  std::set<RunTable::Circumstance> of_run;
  for (const pb::Library& library : report.libraries()) {
    if (!library.version().empty())
      of_run.emplace("library", library.name() + " " + library.version());
  }
  std::map<std::string_view, std::set<RunTable::Circumstance>> of_hosts;
  for (const pb::NodeFacts& node : report.nodes()) {
    std::set<RunTable::Circumstance>& own = of_hosts[node.host()];
    own.emplace("host", node.host());
    for (const pb::Gpu& gpu : node.gpus()) own.emplace("gpu", gpu.name());
    for (const pb::Fact& found : node.facts()) {
      const bool is_version = found.name() == fact::kDriver || found.name() == fact::kCuda ||
                              found.name() == fact::kNccl;
      if (is_version && found.presence() == pb::Presence::present)
        own.emplace("library", found.name() + " " + found.value());
    }
  }
  std::vector<std::set<RunTable::Circumstance>> all(report.launches_size() + 1, of_run);
  if (of_hosts.size() == 1)
    all[0].insert(of_hosts.begin()->second.begin(), of_hosts.begin()->second.end());
  for (size_t number = 0; const pb::Launch& launch : report.launches()) {
    std::set<RunTable::Circumstance>& own = all[++number];
    for (const std::string& gpu : launch.gpus()) own.emplace("gpu", gpu);
    for (const std::string& host : launch.hosts()) {
      own.emplace("host", host);
      own.insert(of_hosts[host].begin(), of_hosts[host].end());
    }
  }
  return all;
}

std::string Gist(const std::string& message) {
  constexpr size_t kLongest = 200;
  return TextHead(FirstLineOf(message), kLongest);
}

}  // namespace

void RunTable::Add(const std::string& name, const pb::Report& report) {
  Run run{.started_ns = StartOf(report), .circumstances = CircumstancesOf(report)};
  run.name.set_run(name);
  run.name.set_started(report.started());
  *run.name.mutable_labels() = report.labels();
  only_entry_ = report.name();
  const std::string* last_entry = nullptr;
  for (const pb::TestResult& result : report.tests()) {
    const char letter = LetterOf(result);
    if (letter == '-') continue;
    const size_t place = Place(result.entry(), result.id());
    run.cells.resize(std::max(run.cells.size(), tests_.size()));
    const bool has_launch = result.launch() > 0 && result.launch() <= report.launches_size();
    run.cells[place] = {static_cast<float>(result.duration_s()),
                        static_cast<std::uint32_t>(has_launch ? result.launch() : 0), letter};
    if (!last_entry || *last_entry != result.entry()) run.entries.insert(KeyOf(result.entry()));
    last_entry = &result.entry();
    Test& test = tests_[place];
    if (result.has_waiver()) test.waivers.insert(result.waiver().text());
    if (letter == 'P' || run.started_ns < test.last_failure.started_ns) continue;
    test.last_failure = {run.started_ns, result.cause(), result.follows(), Gist(result.message()),
                         result.has_waiver()};
  }
  AddFindings(report, run);
  run.cells.shrink_to_fit();
  runs_.insert(std::ranges::upper_bound(runs_, run.started_ns, {}, &Run::started_ns),
               std::move(run));
}

// A command's only entry is named after it, and it may gain a flag from one day to the next.
std::string RunTable::KeyOf(const std::string& entry) const {
  return entry == only_entry_ ? "" : entry;
}

size_t RunTable::Place(const std::string& entry, const std::string& id) {
  // Most runs have their tests in the order of the run before.
  const bool is_expected = expected_place_ < tests_.size() && tests_[expected_place_].id == id &&
                           tests_[expected_place_].entry == entry;
  const size_t place = is_expected
                           ? expected_place_
                           : places_[KeyOf(entry)].try_emplace(id, tests_.size()).first->second;
  if (place == tests_.size()) tests_.push_back({entry, id});
  expected_place_ = place + 1;
  return place;
}

void RunTable::AddFindings(const pb::Report& report, Run& run) {
  for (const pb::Finding& finding : report.findings()) {
    const CauseInfo::Kind kind = InfoOf(finding.cause()).kind;
    const auto& of_entry = places_[KeyOf(finding.entry())];
    const auto place = of_entry.find(OutermostTest(finding));
    Cell cell = place == of_entry.end() ? Cell() : run.At(place->second);
    const Failure failure{run.started_ns, pb::Cause::Value_Name(finding.cause()),
                          finding.signature(), Gist(finding.summary()), finding.has_waiver()};
    if (cell.result != 'P' && cell.result != '-' && kind != CauseInfo::Kind::kLeak) {
      Failure& of_test = tests_[place->second].last_failure;
      if (of_test.started_ns == run.started_ns && of_test.signature.empty()) of_test = failure;
    }
    Signature& signature = signatures_[finding.signature()];
    if (place == of_entry.end()) {
      signature.entries.insert(KeyOf(finding.entry()));
    } else {
      signature.tests.insert(place->second);
    }
    if (run.started_ns >= signature.last_failure.started_ns) signature.last_failure = failure;
    if (cell.result == 'P' || cell.result == '-') cell.result = 'F';
    if (finding.infrastructure()) cell.result = 'I';
    run.signatures.try_emplace(finding.signature(), cell);
  }
}

}  // namespace rankwatch
