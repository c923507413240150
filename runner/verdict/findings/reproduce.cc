#include "runner/verdict/findings/reproduce.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <vector>

#include "runner/framework/framework.h"
#include "runner/text/phrases.h"
#include "runner/text/secret_mark.h"
#include "runner/text/utf8.h"
#include "runner/waiver/test_filter.h"

namespace rankwatch {
namespace {

using Words = std::vector<std::string>;

Words OptionsOf(const pb::RunStarted& run, const pb::Entry& entry, double limit_s) {
  Words words = {run.exec_ranks() > 0 ? "exec" : "run"};
  if (entry.ranks() > 1 || entry.wireup() != pb::Wireup::none) {
    words.insert(words.end(), {"--ranks", std::to_string(entry.ranks()), "--wireup",
                               pb::Wireup::Value_Name(entry.wireup())});
  }
  if (limit_s > 0) words.insert(words.end(), {"--timeout", fmt::format("{}s", limit_s)});
  if (entry.stall_timeout_s() > 0)
    words.insert(words.end(), {"--stall-timeout", fmt::format("{}s", entry.stall_timeout_s())});
  if (run.plan().witness() == pb::Tier::passive)
    words.insert(words.end(), {"--witness", "passive"});
  if (entry.clean_leftovers()) words.emplace_back("--clean-leftovers");
  if (run.plan().cuda_dumps()) words.emplace_back("--cuda-dump");
  if (IsScripted(entry) || (entry.wrapped() && entry.pytest_word() == 0)) {
    words.insert(words.end(), {"--framework", pb::Framework::Value_Name(entry.framework())});
  }
  return words;
}

std::string ChangeOfFolder(const pb::RunStarted& run, const pb::Entry& entry) {
  if (entry.directory() == run.directory()) return "";
  std::string path = std::filesystem::path(entry.directory()).lexically_relative(run.directory());
  if (path.empty() || path.starts_with("..")) path = entry.directory();
  return fmt::format("cd {} && ", ShellLine(Words{path.starts_with('-') ? "./" + path : path}));
}

// rankwatch in the entry's environment. A shell assigns only to identifiers, and `env` to any name.
std::string ProgramFor(const pb::Entry& entry) {
  static const LazyRE2 kIdentifier = {R"([A-Za-z_]\w*)"};
  std::map variables(entry.env().begin(), entry.env().end());
  if (entry.gpus().kind() == pb::GpuNeed::HIDDEN) variables["CUDA_VISIBLE_DEVICES"] = "";
  Words for_env;
  for (const std::string& name : entry.drop_env()) {
    if (RE2::FullMatch(name, *kIdentifier) && !variables.contains(name))
      for_env.insert(for_env.end(), {"-u", name});
  }
  const bool changes_path = variables.contains("PATH") || std::ranges::count(for_env, "PATH") > 0;
  std::string line;
  for_env.emplace_back("--");
  for (const auto& [name, value] : variables) {
    if (RE2::FullMatch(name, *kIdentifier)) {
      line += fmt::format("{}={} ", name, ShellLine(Words{value}));
    } else {
      for_env.push_back(name + "=" + value);
    }
  }
  if (for_env.size() > 1)
    line += (changes_path ? "/usr/bin/env " : "env ") + ShellLine(for_env) + " ";
  return line + (changes_path ? R"sh("$(command -v rankwatch)")sh" : "rankwatch");
}

}  // namespace

std::string ReproduceCommand(const pb::RunStarted& run, const pb::Entry& entry,
                             const GangRecord& gang, const std::string& test,
                             std::vector<std::string> earlier) {
  if (entry.command().empty()) return "";
  Words command(entry.command().begin(), entry.command().end());
  Words options = OptionsOf(run, entry, TimeLimitOfTest(entry, test));
  // A test that dies only behind others needs them.
  const bool alone = !test.empty() && gang.start.confirms().empty();
  Words tests = std::move(earlier);
  std::erase(tests, "");
  tests.push_back(test);
  const bool by_filter = gang.chosen_by_plugin || FrameworkOf(entry).is_singled_out_by_filter;
  if (alone && !by_filter) FrameworkOf(entry).single_out(entry, gang.session, tests, command);
  if (alone && by_filter && run.exec_ranks() == 0) {
    for (const std::string& one : tests) options.insert(options.end(), {"--filter", one});
  }
  options.emplace_back("--");
  return ValidText(MarksAsVariables(ChangeOfFolder(run, entry) + ProgramFor(entry) + " " +
                                    ShellLine(options) + " " + ShellLine(command)));
}

}  // namespace rankwatch
