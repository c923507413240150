#include "runner/plan/shard.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "runner/plan/input/bounds.h"
#include "runner/text/input_error.h"
#include "runner/text/quoting.h"

namespace rankwatch {
namespace {

// What to expect of an entry whose duration is unknown: the mean of the others.
double TypicalDuration(const std::vector<const pb::Entry*>& entries) {
  double total_s = 0;
  int known = 0;
  for (const pb::Entry* entry : entries) {
    if (entry->expected_duration_s() <= 0) continue;
    total_s += entry->expected_duration_s();
    ++known;
  }
  return known > 0 ? total_s / known : 1;
}

// Deals the longest entry left to the shard with the least work, and returns what the others get.
std::set<const pb::Entry*> DealtElsewhere(std::vector<const pb::Entry*> entries,
                                          const pb::Part& shard) {
  const auto duration = [typical_s = TypicalDuration(entries)](const pb::Entry* entry) {
    return entry->expected_duration_s() > 0 ? entry->expected_duration_s() : typical_s;
  };
  std::ranges::sort(entries, {}, [&](const pb::Entry* entry) {
    return std::pair(-duration(entry), std::string_view(entry->name()));
  });
  std::vector<double> work_s(shard.count());
  std::set<const pb::Entry*> elsewhere;
  for (const pb::Entry* entry : entries) {
    const auto least = std::ranges::min_element(work_s);
    *least += duration(entry);
    if (least - work_s.begin() != shard.index()) elsewhere.insert(entry);
  }
  return elsewhere;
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
  std::vector<const pb::Entry*> whole;
  for (pb::Entry& entry : *plan.mutable_entries()) {
    if (plan.entries_size() >= shard.count() || entry.framework() == pb::Framework::command) {
      whole.push_back(&entry);
    } else {
      *entry.mutable_shard() = shard;
    }
  }
  const std::set<const pb::Entry*> elsewhere = DealtElsewhere(std::move(whole), shard);
  google::protobuf::RepeatedPtrField<pb::Entry> kept;
  for (pb::Entry& entry : *plan.mutable_entries()) {
    if (!elsewhere.contains(&entry)) kept.Add(std::move(entry));
  }
  plan.mutable_entries()->Swap(&kept);
}

}  // namespace rankwatch
