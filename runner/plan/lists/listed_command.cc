#include "runner/plan/lists/listed_command.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "runner/plan/input/shell_words.h"
#include "runner/plan/input/typography.h"
#include "runner/text/input_error.h"
#include "runner/text/quoting.h"
#include "runner/waiver/name_words.h"

namespace rankwatch {
namespace {

// Only a quoted word or an option is read as a shell would; a path or an id stands as it is.
std::vector<std::string> ArgumentsOf(const ListLine& line) {
  RefuseTypographicOptions(line);
  std::vector<std::string> arguments;
  for (std::string_view rest = line.name; !rest.empty();) {
    const std::string_view word = TakeNameWord(rest);
    const size_t quote = word.find_first_of("\"'");
    if (quote == std::string_view::npos || HasParameters(word) || (quote > 0 && word[0] != '-')) {
      arguments.emplace_back(word);
      continue;
    }
    try {
      std::ranges::move(SplitShellWords(word), std::back_inserter(arguments));
    } catch (const InputError& error) {
      line.Refuse(error.what());
    }
  }
  return arguments;
}

// The value of the last -k or -m among `words`. Empty when there is none.
std::string ExpressionOf(std::string_view option, std::span<const std::string> words) {
  std::string expression;
  for (size_t i = 0; i < words.size(); ++i) {
    if (!words[i].starts_with(option)) continue;
    std::string_view value = std::string_view(words[i]).substr(option.size());
    if (value.empty() && i + 1 < words.size()) value = words[++i];
    expression = value.substr(value.starts_with('=') ? 1 : 0);
  }
  return expression;
}

// pytest heeds only the last -k and the last -m, but the command's and the line's should both hold.
void JoinExpressions(const pb::Entry& entry, std::vector<std::string>& arguments) {
  const std::vector own(entry.command().begin() + entry.pytest_word() + 1, entry.command().end());
  for (const char* option : {"-k", "-m"}) {
    const std::string given = ExpressionOf(option, own);
    const std::string listed = ExpressionOf(option, arguments);
    if (given.empty() || listed.empty()) continue;
    arguments.insert(arguments.end(), {option, fmt::format("({}) and ({})", given, listed)});
  }
}

// TensorRT-LLM's lists are read in tests/integration/defs, but their unit tests run in tests.
void MoveToUnittests(const ListLine& line, pb::Entry& entry) {
  namespace fs = std::filesystem;
  const fs::path here = entry.directory();
  const fs::path tests = here.parent_path().parent_path();
  std::error_code ignored;
  if (!line.name.starts_with(kUnittestFolder) || fs::exists(here / kUnittestFolder, ignored) ||
      !fs::exists(tests / kUnittestFolder, ignored)) {
    return;
  }
  entry.set_directory(tests.string());
  if (entry.command(0).find('/') != std::string::npos) {
    entry.set_command(0, (here / entry.command(0)).string());
  }
}

std::vector<std::string> AsGtestFilter(const std::vector<std::string>& arguments,
                                       const pb::Entry& entry) {
  constexpr std::string_view kFilter = "--gtest_filter=";
  for (const std::string& word : entry.command()) {
    if (!word.starts_with(kFilter)) continue;
    throw InputError("each line of a test list replaces " + Quoted(word) +
                     "; leave that out, and narrow the list with --filter");
  }
  std::vector<std::string> flags;
  std::vector<std::string> patterns;
  for (const std::string& word : arguments)
    (word.starts_with("--") ? flags : patterns).push_back(word);
  if (!patterns.empty()) flags.push_back(fmt::format("{}{}", kFilter, fmt::join(patterns, ":")));
  return flags;
}

}  // namespace

void AimCommandAt(const ListLine& line, pb::Entry& entry) {
  std::vector<std::string> arguments = ArgumentsOf(line);
  if (entry.framework() == pb::Framework::gtest) arguments = AsGtestFilter(arguments, entry);
  if (entry.framework() == pb::Framework::pytest) {
    JoinExpressions(entry, arguments);
    MoveToUnittests(line, entry);
  }
  entry.mutable_command()->Add(arguments.begin(), arguments.end());
}

}  // namespace rankwatch
