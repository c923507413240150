#include "runner/run_folder/merge/shard_sets.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>

#include "runner/report/text/wording.h"

namespace rankwatch {

namespace {

using ShardSet = std::pair<int, std::string>;

ShardSet SetOf(const pb::Report& report) {
  return {report.shard().count(), report.shard().division()};
}

bool AreSiblings(const pb::Report& one, const pb::Report& other) {
  return one.has_shard() && SetOf(one) == SetOf(other) &&
         one.shard().index() != other.shard().index();
}

}  // namespace

std::vector<std::string> MissingShards(const std::vector<MergedPart>& parts) {
  std::map<ShardSet, std::map<int, std::vector<const MergedPart*>>> sets;
  for (const MergedPart& part : parts) {
    if (part.report.has_shard())
      sets[SetOf(part.report)][part.report.shard().index()].push_back(&part);
  }
  std::vector<std::string> sentences;
  for (auto& [set, shards] : sets) {
    const std::vector<const MergedPart*> most =
        std::ranges::max_element(shards, {}, [](const auto& one) {
          return one.second.size();
        })->second;
    std::vector<std::string> missing;
    for (int index = 0; index < set.first; ++index) {
      if (shards[index].size() < most.size())
        missing.push_back(fmt::format("{}/{}", index + 1, set.first));
    }
    if (missing.empty()) continue;
    constexpr size_t kMostNamed = 8;
    const bool is_one = missing.size() == 1;
    if (missing.size() > kMostNamed) {
      missing[kMostNamed] = fmt::format("and {} more", missing.size() - kMostNamed);
      missing.resize(kMostNamed + 1);
    }
    std::string& sentence = sentences.emplace_back(
        fmt::format("{} {} {} missing beside {}", is_one ? "shard" : "shards",
                    fmt::join(missing, ", "), is_one ? "is" : "are", most[0]->name));
    if (most.size() > 1)
      sentence += fmt::format(", whose own shard is given {} times", most.size());
    const auto rival = std::ranges::find_if(parts, [&](const MergedPart& part) {
      return part.report.shard().count() == set.first && SetOf(part.report) != set &&
             shards[part.report.shard().index()].empty();
    });
    if (rival != parts.end())
      sentence += fmt::format(
          "; {} divided the tests otherwise, so give each shard the same tests, --filter and "
          "--durations",
          rival->name);
  }
  return sentences;
}

std::vector<std::string> MachineNames(const std::vector<MergedPart>& parts) {
  std::map<std::string_view, std::set<const pb::Report*>> by_entry;
  for (const MergedPart& part : parts) {
    for (const pb::TestResult& test : part.report.tests())
      by_entry[test.entry()].insert(&part.report);
  }
  std::map<const pb::Report*, std::set<const pb::Report*>> rivals;
  for (const auto& [entry, reports] : by_entry) {
    for (const pb::Report* one : reports) {
      for (const pb::Report* other : reports) {
        if (one != other && !AreSiblings(*one, *other)) rivals[one].insert(other);
      }
    }
  }
  std::vector<std::string> names;
  for (const MergedPart& part : parts) {
    std::string& name = names.emplace_back();
    const std::set<const pb::Report*>& others = rivals[&part.report];
    if (others.empty()) continue;
    google::protobuf::Map<std::string, std::string> telling;
    for (const auto& label : part.report.labels()) {
      const auto has_it = [&](const pb::Report* other) {
        return other->labels().contains(label.first) &&
               other->labels().at(label.first) == label.second;
      };
      if (!std::ranges::all_of(others, has_it)) telling.insert(label);
    }
    name = LabelsPhrase(telling);
    if (name.empty() && !part.report.nodes().empty()) name = part.report.nodes(0).host();
  }
  return names;
}

}  // namespace rankwatch
