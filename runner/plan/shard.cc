#include "runner/plan/shard.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <re2/re2.h>

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "runner/plan/input/bounds.h"
#include "runner/schedule/test_costs.h"
#include "runner/text/checksum.h"
#include "runner/text/input_error.h"
#include "runner/text/quoting.h"

namespace rankwatch {
namespace {

// What to expect of an entry whose duration is unknown: the mean of the others.
double TypicalDuration(const pb::Plan& plan) {
  double total_s = 0;
  int known = 0;
  for (const pb::Entry& entry : plan.entries()) {
    if (entry.expected_duration_s() <= 0) continue;
    total_s += entry.expected_duration_s();
    ++known;
  }
  return known > 0 ? total_s / known : 1;
}

// An entry, as the dealing sees it.
struct Work {
  pb::Entry* entry = nullptr;
  Cost whole = 0;
  Cost start_up = 0;  // What each shard pays that takes a part of it.
  Cost longest_test = 0;
};

// The longest first.
std::vector<Work> WorkOf(pb::Plan& plan) {
  const double typical_s = TypicalDuration(plan);
  std::vector<Work> all;
  for (pb::Entry& entry : *plan.mutable_entries()) {
    const double expected_s = entry.expected_duration_s();
    Work& work = all.emplace_back(
        &entry, std::max<Cost>(1, CostOf(expected_s > 0 ? expected_s : typical_s)));
    if (entry.timings().tests().empty()) continue;
    work.start_up = work.whole;
    for (const double setup_s : entry.timings().fixtures_s()) work.start_up -= CostOf(setup_s);
    for (const pb::Timings::Test& test : entry.timings().tests()) {
      Cost alone = CostOf(test.own_s());
      work.start_up -= alone;
      for (const int fixture : test.fixtures())
        alone += CostOf(entry.timings().fixtures_s(fixture));
      work.longest_test = std::max(work.longest_test, alone);
    }
    work.start_up = std::max<Cost>(work.start_up, 0);
  }
  std::ranges::sort(all, {}, [](const Work& work) {
    return std::pair(-work.whole, std::string_view(work.entry->name()));
  });
  return all;
}

// Gives the lightest shards `amount` in all, so that they end level.
void Pour(Cost amount, std::vector<Cost>& loads) {
  std::vector<Cost> sorted = loads;
  std::ranges::sort(sorted);
  Cost level = INT64_MAX;
  for (Cost shards = 0; const Cost load : sorted)
    level = std::min(level, (amount += load) / ++shards);
  for (Cost& load : loads) load = std::max(load, level);
}

struct Dealing {
  std::map<const pb::Entry*, int> shards;                      // Of the entries that stay whole.
  std::map<const pb::Entry*, std::vector<Cost>> loads_before;  // Of the others.
  Cost longest = 0;
};

// Splits the first `splits` entries that have tests. Each other goes to the shard with least to do.
Dealing Deal(const std::vector<Work>& all, int count, size_t splits) {
  Dealing dealing;
  std::vector<const Work*> split;
  std::set<std::pair<Cost, int>> by_load;
  for (int shard = 0; shard < count; ++shard) by_load.emplace(0, shard);
  for (const Work& work : all) {
    if (split.size() < splits && work.entry->framework() != pb::Framework::command) {
      split.push_back(&work);
      continue;
    }
    auto lightest = by_load.extract(by_load.begin());
    lightest.value().first += work.whole;
    dealing.shards[work.entry] = lightest.value().second;
    by_load.insert(std::move(lightest));
  }
  std::vector<Cost> loads(count);
  for (const auto& [load, shard] : by_load) loads[shard] = load;
  for (const Work* work : split) {
    if (!work->entry->timings().tests().empty()) dealing.loads_before[work->entry] = loads;
    for (Cost& load : loads) load += work->start_up;
    *std::ranges::min_element(loads) += work->longest_test;
    Pour(std::max<Cost>(0, work->whole - work->start_up - work->longest_test), loads);
  }
  dealing.longest = std::ranges::max(loads);
  return dealing;
}

Dealing BestDealing(pb::Plan& plan, int count) {
  constexpr size_t kMostSplits = 64;
  const std::vector<Work> all = WorkOf(plan);
  const auto has_timings = [](const Work& work) { return !work.entry->timings().tests().empty(); };
  Dealing best = Deal(all, count, std::ssize(all) < count ? all.size() : 0);
  if (std::ssize(all) < count || std::ranges::none_of(all, has_timings)) return best;
  for (size_t splits = 1; splits <= std::min(all.size(), kMostSplits); ++splits) {
    // A gain of under 1% is within what the timings can tell.
    if (Dealing other = Deal(all, count, splits);
        other.longest < best.longest - (best.longest / 100))
      best = std::move(other);
  }
  return best;
}

}  // namespace

pb::Part ParseShard(std::string_view text) {
  int number = 0;
  int count = 0;
  if (!RE2::FullMatch(std::string(text), R"((\d+)/(\d+))", &number, &count) || number < 1 ||
      number > count || count > kMostShards) {
    throw InputError(
        fmt::format("{} is not a shard; write it like 2/8, from 1/N to N/N, N up to {}",
                    Quoted(text), kMostShards));
  }
  pb::Part shard;
  shard.set_index(number - 1);
  shard.set_count(count);
  return shard;
}

void ApplyShard(pb::Plan& plan, const pb::Part& shard) {
  if (shard.count() <= 1) return;
  Dealing dealing = BestDealing(plan, shard.count());
  std::set<std::string> division;
  google::protobuf::RepeatedPtrField<pb::Entry> kept;
  for (pb::Entry& entry : *plan.mutable_entries()) {
    if (const auto whole = dealing.shards.find(&entry); whole != dealing.shards.end()) {
      division.insert(fmt::format("{} {}", whole->second, entry.name()));
      if (whole->second != shard.index()) continue;
    } else {
      *entry.mutable_shard() = shard;
    }
    for (const Cost load : dealing.loads_before[&entry])
      entry.mutable_timings()->add_shard_loads_s(static_cast<float>(load) / 1e6F);
    kept.Add(std::move(entry));
  }
  plan.mutable_entries()->Swap(&kept);
  plan.set_division(ChecksumText(fmt::to_string(fmt::join(division, "\n"))));
}

}  // namespace rankwatch
