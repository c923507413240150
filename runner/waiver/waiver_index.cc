#include "runner/waiver/waiver_index.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <filesystem>

#include "runner/text/input_error.h"
#include "runner/text/plain_lines.h"
#include "runner/waiver/list_line.h"

namespace rankwatch {
namespace {

// Innermost test first.
std::vector<std::string> NamesOfFinding(const pb::Finding& finding, const std::string& root) {
  std::vector<std::string> tests(finding.outer_tests().begin(), finding.outer_tests().end());
  if (!finding.test().empty()) tests.push_back(finding.test());
  std::vector<std::string> names;
  for (; !tests.empty(); tests.pop_back()) {
    const std::vector<std::string> own = NamesOfTest(tests.back(), tests.size() == 1 ? root : "");
    names.insert(names.end(), own.begin(), own.end());
  }
  names.insert(names.end(), {finding.entry(), "*"});
  return names;
}

// Whether a waiver file would give the name back as it is, whatever reason follows it.
bool CanBeWritten(const std::string& name) {
  try {
    const std::vector<ListLine> lines =
        ParseListLines(WithPlainLines(name + R"( SKIP (' " ] ))"), "");
    return lines.size() == 1 && lines.front().name == name;
  } catch (const InputError&) {
    return false;
  }
}

constexpr std::string_view kUnittests = "test_unittests.py::test_unittests_v2[";

std::string PathFromWorkingFolder(const std::string& file, const std::string& root) {
  const size_t split = root.find("::");
  if (split != std::string::npos)
    return std::filesystem::path(file).lexically_relative(root.substr(split + 2));
  return (std::filesystem::path(root) / file).lexically_normal();
}

}  // namespace

std::string ShortSpelling(const std::string& name) {
  if (!name.starts_with(kUnittests) || !name.ends_with(']')) return name;
  std::string line = name.substr(kUnittests.size(), name.size() - kUnittests.size() - 1);
  return line.starts_with(kUnittestFolder) ? line : name;
}

Waivers WaiversOfPlatform(const pb::Plan& plan, std::span<const pb::NodeFacts> nodes) {
  std::vector<std::string> platforms(plan.platforms().begin(), plan.platforms().end());
  platforms.emplace_back();
  const auto with_gpu =
      std::ranges::find_if(nodes, [](const pb::NodeFacts& node) { return !node.gpus().empty(); });
  if (with_gpu != nodes.end()) platforms.push_back(with_gpu->gpus(0).arch());
  Waivers waivers;
  for (const pb::Waiver& waiver : plan.waivers()) {
    if (std::ranges::count(platforms, waiver.platform()) > 0) *waivers.Add() = waiver;
  }
  return waivers;
}

std::vector<std::string> NamesOfTest(const std::string& id, const std::string& root) {
  std::vector<std::string> names = {id};
  static const RE2 kGtestWithParameter(R"(([\w/]+\.\w+)/\w+)");
  if (std::string test; RE2::FullMatch(id, kGtestWithParameter, &test)) return {id, test};
  static const RE2 kOfUnittest(R"([^\s./:]+(\.[^\s./:]+){2,})");
  if (RE2::FullMatch(id, kOfUnittest) && !id.ends_with(".py")) {
    for (size_t last = 0; (last = names.back().rfind('.')) != std::string::npos;)
      names.push_back(names.back().substr(0, last));
    return names;
  }
  const size_t scope = id.find("::");
  const size_t bracket = scope == std::string::npos ? scope : id.find('[', scope);
  if (bracket != std::string::npos) names.push_back(id.substr(0, bracket));
  for (size_t last = 0; (last = names.back().rfind("::")) != std::string::npos;)
    names.push_back(names.back().substr(0, last));
  if (root.empty() || root == ".") return names;
  const std::string file = names.back();
  const std::string from_root = PathFromWorkingFolder(file, root);
  std::vector<std::string> both;
  for (const std::string& name : names)
    both.insert(both.end(), {name, from_root + name.substr(file.size())});
  return both;
}

WaiverIndex::WaiverIndex(const Waivers& waivers) {
  for (const pb::Waiver& waiver : waivers) {
    if (waiver.kind() == pb::Waiver::signature) {
      by_signature_[{waiver.tolerated_signature(), ShortSpelling(waiver.name())}] = waiver;
    } else {
      by_name_[ShortSpelling(waiver.name())] = waiver;
    }
  }
}

const pb::Waiver* WaiverIndex::OfEntry(const std::string& name) const {
  const auto found = by_name_.find(ShortSpelling(name));
  return found == by_name_.end() ? nullptr : &found->second;
}

const pb::Waiver* WaiverIndex::OfTest(const std::string& id, const std::string& root) const {
  if (by_name_.empty()) return nullptr;
  for (const std::string& name : NamesOfTest(id, root)) {
    if (const pb::Waiver* waiver = OfEntry(name)) return waiver;
  }
  return nullptr;
}

const pb::Waiver* WaiverIndex::OfFinding(const pb::Finding& finding,
                                         const std::string& root) const {
  for (const std::string& name : NamesOfFinding(finding, root)) {
    const auto found = by_signature_.find({finding.signature(), ShortSpelling(name)});
    if (found != by_signature_.end()) return &found->second;
  }
  return nullptr;
}

std::string NarrowestName(const std::string& id) {
  const std::vector<std::string> names = NamesOfTest(id);
  const auto found = std::ranges::find_if(names, CanBeWritten);
  return found == names.end() ? "" : *found;
}

std::string WaiverLineFor(const pb::Finding& finding, bool is_of_fixture) {
  if (finding.signature().empty()) return "";
  std::vector<std::string> names = NamesOfFinding(finding, "");
  // A shared fixture dies again under the next of its tests.
  const auto is_file = [](const std::string& name) { return name.ends_with(".py"); };
  if (const auto file = std::ranges::find_if(names, is_file); is_of_fixture && file != names.end())
    names.erase(names.begin(), file);
  return fmt::format("{} SIGNATURE ({})", *std::ranges::find_if(names, CanBeWritten),
                     finding.signature());
}

}  // namespace rankwatch
