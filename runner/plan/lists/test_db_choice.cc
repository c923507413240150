#include "runner/plan/lists/test_db_choice.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <set>

#include "runner/text/quoting.h"
#include "runner/text/suggestion.h"

namespace rankwatch {
namespace {

// A CI script gives the same facts of its machine to every file, whether that asks for them or not.
constexpr std::array kUsualMatchKeys = {"auto_trigger",
                                        "backend",
                                        "chip",
                                        "compute_capability",
                                        "cpu",
                                        "gpu",
                                        "gpu_memory",
                                        "host_mem_available_mib",
                                        "host_mem_total_mib",
                                        "is_aarch64",
                                        "is_linux",
                                        "linux_distribution_name",
                                        "linux_version",
                                        "orchestrator",
                                        "stage",
                                        "supports_fp8",
                                        "supports_int8",
                                        "supports_tf32",
                                        "sysname",
                                        "system_gpu_count"};

void ExpectMatchKey(const std::string& key, std::span<const TestDbBlock> blocks) {
  std::set<std::string> known;
  for (const TestDbBlock& block : blocks) {
    for (const TestDbClause& clause : block.clauses) known.insert(clause.key);
  }
  if (known.contains(key) || std::ranges::count(kUsualMatchKeys, key) > 0) return;
  throw InputError(fmt::format("--match: no condition has the key {}; {}", Quoted(key),
                               Suggestion(key, std::vector(known.begin(), known.end()))));
}

}  // namespace

TestDbChoice::TestDbChoice(const std::vector<std::string>& matches) {
  for (const std::string& match : matches) {
    const size_t equals = match.find('=');
    if (equals == 0 || equals == std::string::npos || equals + 1 == match.size()) {
      throw InputError("--match takes KEY=VALUE, as in stage=pre_merge, not " + Quoted(match));
    }
    values_[match.substr(0, equals)].push_back(match.substr(equals + 1));
  }
}

bool TestDbChoice::Takes(const TestDbBlock& block) const { return Unmet(block).empty(); }

void TestDbChoice::Check(std::span<const TestDbBlock> blocks) const {
  constexpr size_t kMostShown = 8;
  if (values_.empty()) return;
  if (blocks.empty()) {
    throw InputError(
        "--match chooses among the conditions of test-db files, and the lists have none");
  }
  for (const auto& [key, values] : values_) ExpectMatchKey(key, blocks);
  std::multimap<size_t, std::string> nearest;
  for (const TestDbBlock& block : blocks) {
    const std::vector<std::string> unmet = Unmet(block);
    if (unmet.empty()) return;
    nearest.emplace(unmet.size(), fmt::format("{} needs {}", block.origin, fmt::join(unmet, ", ")));
  }
  std::string message = "--match meets no condition:";
  for (size_t shown = 0; const auto& [count, text] : nearest) {
    if (shown++ < kMostShown) message += "\n  " + text;
  }
  if (blocks.size() > kMostShown)
    message += fmt::format("\n  … {} more", blocks.size() - kMostShown);
  throw InputError(message);
}

std::vector<std::string> TestDbChoice::Unmet(const TestDbBlock& block) const {
  std::vector<std::string> unmet;
  for (const TestDbClause& clause : block.clauses) {
    const auto given = values_.find(clause.key);
    const auto admits = [&](const std::string& value) { return clause.Admits(value); };
    if (given != values_.end() && std::ranges::none_of(given->second, admits)) {
      unmet.push_back(clause.Phrase());
    }
  }
  return unmet;
}

}  // namespace rankwatch
