#include "runner/history/history.h"

#include <algorithm>
#include <ranges>

#include "runner/history/trend.h"

namespace rankwatch {

namespace {

using Row = std::vector<RunTable::Cell>;  // One for each run.

Row RowOfTest(const RunTable& table, size_t test) {
  Row row;
  row.reserve(table.Runs().size());
  for (const RunTable::Run& run : table.Runs()) row.push_back(run.At(test));
  return row;
}

// A run speaks against a signature only if something ran in which that has ever come.
Row RowOfSignature(const RunTable& table, const std::string& name,
                   const RunTable::Signature& signature) {
  Row row;
  for (const RunTable::Run& run : table.Runs()) {
    RunTable::Cell& cell = row.emplace_back();
    const auto ran = std::ranges::find_if(
        signature.tests, [&](size_t test) { return IsTelling(run.At(test).result); });
    if (ran != signature.tests.end()) cell = {.launch = run.At(*ran).launch, .result = 'P'};
    if (std::ranges::any_of(signature.entries, [&](const std::string& entry) {
          return entry.empty() || run.entries.contains(entry);
        }))
      cell.result = 'P';
    if (run.signatures.contains(name)) cell = run.signatures.at(name);
  }
  return row;
}

std::string LettersOf(const Row& row) {
  std::string letters;
  for (const RunTable::Cell& cell : row) letters += cell.result;
  return letters;
}

void AddTies(const RunTable& table, const Row& row, pb::History::Item& item) {
  const auto circumstances = [&](size_t run) -> const auto& {
    return table.Runs()[run].circumstances.at(row[run].launch);
  };
  std::optional<std::set<RunTable::Circumstance>> common;
  for (size_t run = 0; run < row.size(); ++run) {
    if (!IsFailure(row[run].result)) continue;
    if (!common) common = circumstances(run);
    std::erase_if(*common, [&](const auto& one) { return !circumstances(run).contains(one); });
  }
  for (const RunTable::Circumstance& suspect :
       common.value_or(std::set<RunTable::Circumstance>())) {
    int with = 0;
    for (size_t run = 0; run < row.size(); ++run)
      with += static_cast<int>(IsTelling(row[run].result) && circumstances(run).contains(suspect));
    if (!IsTied(item.failures(), with, item.runs())) continue;
    pb::History::Tie& tie = *item.add_tied_to();
    tie.set_kind(suspect.first);
    tie.set_value(suspect.second);
    tie.set_runs_with(with);
    tie.set_runs_without(item.runs() - with);
  }
}

void AddSlowdown(const RunTable& table, const Row& row, pb::History::Item& item) {
  std::vector<double> durations_s;
  std::vector<size_t> runs;
  for (size_t run = 0; run < row.size(); ++run) {
    if (row[run].result != 'P') continue;
    durations_s.push_back(row[run].duration_s);
    runs.push_back(run);
  }
  const std::optional<Slowdown> slowdown = SlowdownOf(durations_s);
  if (!slowdown) return;
  item.mutable_slower()->set_before_s(slowdown->before_s);
  item.mutable_slower()->set_now_s(slowdown->now_s);
  *item.mutable_slower()->mutable_since() = table.Runs()[runs[slowdown->since]].name;
}

pb::History::Item ItemOf(const RunTable& table, const Row& row, const RunTable::Failure& last) {
  pb::History::Item item;
  item.set_results(LettersOf(row));
  const Trend trend = TrendOf(item.results());
  item.set_status(trend.status);
  *item.mutable_since() = table.Runs()[trend.since].name;
  if (trend.last_good) *item.mutable_last_good() = table.Runs()[*trend.last_good].name;
  item.set_runs(static_cast<int>(std::ranges::count_if(item.results(), IsTelling)));
  item.set_failures(static_cast<int>(std::ranges::count_if(item.results(), IsFailure)));
  item.set_infrastructure_failures(static_cast<int>(std::ranges::count(item.results(), 'I')));
  item.set_cause(last.cause);
  item.set_signature(last.signature);
  item.set_summary(last.summary);
  item.set_waived(last.waived);
  if (item.failures() > 1) AddTies(table, row, item);
  return item;
}

void SortWorstFirst(google::protobuf::RepeatedPtrField<pb::History::Item>& items) {
  const auto key = [](const pb::History::Item* item) {
    const bool is_passing = item->status() == pb::History::Status::passing;
    const double rate = item->status() == pb::History::Status::intermittent
                            ? static_cast<double>(item->failures()) / item->runs()
                            : 0;
    return std::tuple(is_passing, item->status(), !(is_passing && item->has_slower()), -rate,
                      -item->infrastructure_failures());
  };
  std::stable_sort(items.pointer_begin(), items.pointer_end(),
                   [&](const auto* one, const auto* other) { return key(one) < key(other); });
}

}  // namespace

pb::History HistoryOf(const RunTable& table) {
  constexpr int kMostTestsNamed = 10;
  pb::History history;
  history.set_schema_version(1);
  for (const RunTable::Run& run : table.Runs()) *history.add_runs() = run.name;
  for (size_t place = 0; const RunTable::Test& test : table.Tests()) {
    const Row row = RowOfTest(table, place++);
    pb::History::Item& item = *history.add_tests() = ItemOf(table, row, test.last_failure);
    item.set_id(test.id);
    item.set_entry(test.entry);
    AddSlowdown(table, row, item);
  }
  for (const auto& [name, signature] : table.Signatures()) {
    pb::History::Item& item = *history.add_signatures() =
        ItemOf(table, RowOfSignature(table, name, signature), signature.last_failure);
    item.set_id(name);
    for (const size_t test : signature.tests | std::views::take(kMostTestsNamed))
      item.add_tests(table.Tests()[test].id);
  }
  SortWorstFirst(*history.mutable_tests());
  SortWorstFirst(*history.mutable_signatures());
  return history;
}

void AddNeedlessWaivers(const RunTable& table, const pb::WaiverAudit& audit, pb::History& history) {
  using Line = pb::WaiverAudit::Line;
  std::set<std::string_view> needed;
  for (size_t place = 0; place < table.Tests().size(); ++place) {
    const std::set<std::string>& lines = table.Tests()[place].waivers;
    if (lines.empty()) continue;
    const pb::History::Status::Value status = TrendOf(LettersOf(RowOfTest(table, place))).status;
    if (status == pb::History::Status::broken || status == pb::History::Status::intermittent)
      needed.insert(lines.begin(), lines.end());
  }
  const auto is_fixed = [&](const std::string& signature) {
    const auto item = std::ranges::find(history.signatures(), signature, &pb::History::Item::id);
    return item != history.signatures().end() && item->status() == pb::History::Status::fixed;
  };
  for (const Line& line : audit.lines()) {
    const bool is_idle = line.state() == Line::passes_again ||
                         line.state() == Line::matches_nothing || line.state() == Line::shadowed;
    if ((is_idle && !needed.contains(line.waiver().text())) ||
        (line.state() == Line::signature_unseen && is_fixed(line.waiver().tolerated_signature())))
      *history.add_needless_waivers() = line;
  }
}

void AddSightings(const RunTable& table, pb::Plan& plan) {
  plan.set_history_runs(static_cast<int>(table.Runs().size()));
  plan.clear_sightings();
  for (const RunTable::Run& run : table.Runs()) {
    for (const auto& [signature, cell] : run.signatures) {
      pb::Sighting& seen = (*plan.mutable_sightings())[signature];
      seen.set_runs(seen.runs() + 1);
      seen.set_last_started(run.name.started());
      if (seen.runs() > 1) continue;
      seen.set_first_run(run.name.run());
      seen.set_first_started(run.name.started());
      *seen.mutable_labels() = run.name.labels();
    }
  }
}

}  // namespace rankwatch
