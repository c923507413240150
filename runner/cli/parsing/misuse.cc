#include "runner/cli/parsing/misuse.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>
#include <vector>

#include "runner/cli/parsing/help.h"
#include "runner/os/process/program.h"
#include "runner/text/nearest.h"
#include "runner/text/phrases.h"
#include "runner/text/quoting.h"
#include "runner/text/suggestion.h"

namespace rankwatch {
namespace {

bool NamesSuiteFile(std::string_view word) {
  return word.ends_with(".yaml") || word.ends_with(".yml") || word.ends_with(".json");
}

bool NamesPlaceOfTests(const std::string& word) {
  std::error_code error;
  return std::filesystem::is_directory(word, error) || word.ends_with(".py") ||
         word.find(".py::") != std::string::npos;
}

std::string LineToType(std::span<const std::string> words) {
  return "rankwatch " + Escaped(ShellLine(words));
}

}  // namespace

std::string NoSuchSubcommand(std::span<const std::string> words) {
  const std::string& word = words.front();
  std::vector<std::string> names = SubcommandNames();
  if (word.starts_with('-') && word != "--") {
    const std::string nearest = Nearest(word, std::vector<std::string>{"--help", "--version"});
    if (!nearest.empty())
      return fmt::format("{} is no option; did you mean {}?", Quoted(word), Quoted(nearest));
    return fmt::format("a subcommand comes before {}, one of: {}", Quoted(word),
                       fmt::join(names, ", "));
  }
  const std::string refusal = Quoted(word) + " is no subcommand";
  std::vector<std::string> meant = {"run"};
  meant.insert(meant.end(), words.begin(), words.end());
  if (NamesSuiteFile(word) || (word == "--" && words.size() > 1))
    return fmt::format("{}. Did you mean: {}", refusal, LineToType(meant));
  if (const std::string advice = MissingDashes(meant, word); !advice.empty())
    return fmt::format("{}. {}", refusal, advice);
  names.insert(names.end(), {"help", "--version"});
  return fmt::format("{}; {}", refusal, Suggestion(word, names));
}

std::string NoSuchOption(std::string_view subcommand, std::string_view option,
                         std::span<const std::string> known, std::span<const std::string> owners) {
  const std::string refusal = fmt::format("{} has no option {}", subcommand, Quoted(option));
  if (!owners.empty())
    return fmt::format("{}; it is an option of {}", refusal, fmt::join(owners, ", "));
  const std::string nearest = Nearest(option, known);
  return nearest.empty() ? refusal : fmt::format("{}; did you mean {}?", refusal, Quoted(nearest));
}

std::string MissingDashes(std::span<const std::string> words, const std::string& word) {
  const bool is_program = ProgramNamed(word).has_value();
  if (NamesSuiteFile(word) || (!is_program && !NamesPlaceOfTests(word))) return "";
  const auto start = std::ranges::find(words.subspan(1), word);
  std::vector<std::string> meant(words.begin(), start);
  meant.emplace_back("--");
  if (!is_program) meant.emplace_back("pytest");
  meant.insert(meant.end(), start, words.end());
  return "A command goes after --, as in: " + LineToType(meant);
}

}  // namespace rankwatch
