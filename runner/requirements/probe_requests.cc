#include "runner/requirements/probe_requests.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <map>
#include <set>
#include <span>

#include "runner/framework/framework.h"
#include "runner/text/fact_names.h"
#include "runner/text/phrases.h"
#include "runner/text/programs.h"

namespace rankwatch {
namespace {

using CommandWords = std::span<const std::string>;

void AddFactsNeeded(const pb::Requirements& needs, std::set<std::string>& names) {
  names.insert(needs.capabilities().begin(), needs.capabilities().end());
  names.insert(needs.devices().begin(), needs.devices().end());
  if (!needs.nccl().empty() || names.contains(fact::kGin)) names.insert(fact::kNccl);
}

// The length of `env OPTION… NAME=VALUE…` at the start of `words`.
size_t EnvWords(CommandWords words) {
  static const RE2 kValued("-[uC]|--unset|--chdir");
  size_t i = 1;
  while (i < words.size() && (words[i].starts_with('-') || words[i].find('=') != std::string::npos))
    i += RE2::FullMatch(words[i], kValued) ? 2 : 1;
  return std::min(i, words.size());
}

// The length of `uv run OPTION…` or its like at the start of `words`. What follows an option is
// taken for its value, unless it is known to be a program.
size_t EnvironmentToolWords(CommandWords words, size_t framework_word) {
  static const RE2 kTool("uv|poetry|pipenv|pdm|hatch|pixi|conda|(micro)?mamba");
  static const RE2 kMayTakeValue("-.[^=]+|-[^-]");
  static const RE2 kProgram(R"(torchrun|mpirun|mpiexec|srun|.*\.(py|sh))");
  if (!RE2::FullMatch(std::string(BaseName(words[0])), kTool)) return 0;
  for (size_t i = std::ranges::find(words, "run") - words.begin() + 1; i < words.size(); ++i) {
    const std::string& previous = words[i - 1];
    if (words[i] == "-m") return i;
    if (words[i].starts_with('-') || previous == "--python" || previous == "-p" || previous == "-n")
      continue;
    if (i == framework_word || NamesPython(words[i]) || RE2::FullMatch(words[i], kProgram) ||
        !RE2::FullMatch(previous, kMayTakeValue)) {
      return i;
    }
  }
  return 0;
}

// Sorts a command's words into those that shape the environment, under which the probe runs too,
// and those that may name a program. No launcher or profiler is started, and tests' arguments are
// left out, so that entries that differ only in those share a request.
void AddCommand(const pb::Entry& entry, pb::ProbeRequest& request) {
  const std::vector<std::string> command(entry.command().begin(), entry.command().end());
  const std::optional<size_t> word = FrameworkWord(entry);
  const size_t end = word ? *word + 1 : command.size();
  for (size_t i = 0; i < std::min(end, command.size()); ++i) {
    const CommandWords rest = CommandWords(command).subspan(i);
    const bool is_env = BaseName(rest[0]) == "env";
    const size_t shaping =
        is_env ? EnvWords(rest) : EnvironmentToolWords(rest, word ? *word - i : SIZE_MAX);
    if (shaping > 0) {
      request.mutable_wrapper()->Add(rest.begin(), rest.begin() + shaping);
      i += shaping - 1;
      if (is_env || (rest[shaping] != "-m" && !rest[shaping].ends_with(".py"))) continue;
      return request.add_programs("python");
    }
    if (!rest[0].starts_with('-')) request.add_programs(rest[0]);
    if (!NamesPython(rest[0])) continue;
    static const RE2 kShapesImports("-[IEsSPuBO]+");
    for (const std::string& option : rest.subspan(1)) {
      if (!RE2::FullMatch(option, kShapesImports)) break;
      request.add_programs(option);
    }
    return;
  }
}

// It stays the same from run to run, also in another checkout.
std::string RequestKey(const pb::Plan& plan, const pb::ProbeRequest& request) {
  const std::map<std::string, std::string> env(request.env().begin(), request.env().end());
  pb::ProbeRequest rest = request;
  rest.clear_env();
  if (!plan.entries().empty() && rest.directory() == plan.entries(0).directory())
    rest.clear_directory();
  std::string text = rest.SerializeAsString();
  for (const auto& [name, value] : env) text += name + '=' + value + '\0';
  return fmt::format("{:016x}", std::hash<std::string>()(text));
}

}  // namespace

pb::ProbeRequest ProbeFor(const pb::Plan& plan, const pb::Entry& entry) {
  pb::ProbeRequest request;
  if (entry.requirements().ByteSizeLong() == 0 && entry.test_requirements().empty()) return request;
  std::set<std::string> names;
  AddFactsNeeded(entry.requirements(), names);
  for (const pb::RequirementsOverride& test : entry.test_requirements())
    AddFactsNeeded(test.requirements(), names);
  for (const char* cheap : fact::kCheap) names.erase(cheap);

  const bool loads_nccl = names.contains(fact::kNccl);
  for (const auto& [name, value] : entry.env()) {
    // Requirements are about the node, not about the part of it that the entry is given.
    if (name == "CUDA_VISIBLE_DEVICES" && entry.gpus().kind() != pb::GpuNeed::UNMANAGED) continue;
    if (loads_nccl || name == "CUDA_VISIBLE_DEVICES" || name.starts_with("LD_"))
      (*request.mutable_env())[name] = value;
  }
  if (names.empty() && request.env().empty()) return request;
  request.set_directory(entry.directory());
  *request.mutable_drop_env() = entry.drop_env();
  if (loads_nccl) AddCommand(entry, request);
  request.set_key(RequestKey(plan, request));
  request.mutable_facts()->Assign(names.begin(), names.end());
  return request;
}

std::vector<pb::ProbeRequest> ProbesFor(const pb::Plan& plan) {
  std::vector<pb::ProbeRequest> requests(1);
  std::map<std::string, size_t> places = {{"", 0}};
  for (const pb::Entry& entry : plan.entries()) {
    const pb::ProbeRequest request = ProbeFor(plan, entry);
    const auto [place, is_new] = places.emplace(request.key(), requests.size());
    if (is_new) requests.push_back(request);
    auto& names = *requests[place->second].mutable_facts();
    for (const std::string& name : request.facts()) {
      if (std::ranges::find(names, name) == names.end()) *names.Add() = name;
    }
  }
  return requests;
}

}  // namespace rankwatch
