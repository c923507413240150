#include "runner/verdict/findings/reproduce.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <vector>

#include "runner/text/phrases.h"
#include "runner/text/secret_mark.h"
#include "runner/text/utf8.h"

namespace rankwatch {
namespace {

using Words = std::vector<std::string>;

void SingleOutPytest(Words& command, const pb::Entry& entry, const pb::SessionStarted& session,
                     const std::string& test) {
  if (entry.wrapped() && entry.pytest_word() == 0) return;
  // Ids of installed packages are no paths.
  if (std::ranges::count(command, "--pyargs") > 0) {
    const std::string address = test.substr(0, test.find('['));
    const size_t scope = address.rfind("::");
    if (scope != std::string::npos)
      command.insert(command.end(), {"-k", address.substr(scope + 2)});
    return;
  }
  for (const std::string& argument : session.arguments()) {
    // pytest's own word, and those before it, stay.
    const auto first =
        command.rend() - std::clamp<std::int64_t>(entry.pytest_word() + 1L, 0, std::ssize(command));
    const auto word = std::find(command.rbegin(), first, argument);
    if (word != first) command.erase(std::next(word).base());
  }
  const std::string root = session.root().substr(0, session.root().find("::"));
  command.push_back(root.empty() || root == "." ? test : root + "/" + test);
}

Words OptionsOf(const pb::RunStarted& run, const pb::Entry& entry) {
  Words words = {run.exec_ranks() > 0 ? "exec" : "run"};
  if (entry.ranks() > 1 || entry.wireup() != pb::Wireup::none) {
    words.insert(words.end(), {"--ranks", std::to_string(entry.ranks()), "--wireup",
                               pb::Wireup::Value_Name(entry.wireup())});
  }
  if (entry.timeout_s() > 0)
    words.insert(words.end(), {"--timeout", fmt::format("{}s", entry.timeout_s())});
  if (entry.wrapped() && entry.pytest_word() == 0) {
    words.insert(words.end(), {"--framework", pb::Framework::Value_Name(entry.framework())});
  }
  words.emplace_back("--");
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
                             const pb::SessionStarted& session, const std::string& test) {
  if (entry.command().empty()) return "";
  Words command(entry.command().begin(), entry.command().end());
  if (!test.empty() && entry.framework() == pb::Framework::pytest)
    SingleOutPytest(command, entry, session, test);
  if (!test.empty() && entry.framework() == pb::Framework::gtest) {
    std::erase_if(command,
                  [](const std::string& word) { return word.starts_with("--gtest_filter="); });
    command.push_back("--gtest_filter=" + test);
  }
  return ValidText(MarksAsVariables(ChangeOfFolder(run, entry) + ProgramFor(entry) + " " +
                                    ShellLine(OptionsOf(run, entry)) + " " + ShellLine(command)));
}

}  // namespace rankwatch
