#include "runner/cli/parsing/command_line.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <iostream>
#include <optional>
#include <utility>

#include "runner/cli/parsing/grammar.h"
#include "runner/cli/parsing/help.h"
#include "runner/cli/parsing/misuse.h"
#include "runner/spawn/exit_status.h"
#include "runner/text/input_error.h"
#include "runner/text/quoting.h"

namespace rankwatch {
namespace {

bool AsksForHelp(const std::string& word) { return word == "--help" || word == "-h"; }

std::vector<OptionHelp> OptionsOf(const std::string& subcommand) {
  Grammar grammar(subcommand);
  std::vector<OptionHelp> options;
  for (const CLI::Option* option : grammar.app().get_options()) {
    options.push_back({option->get_group(), option->get_name(),
                       option->nonpositional() ? option->get_type_name() : "",
                       option->get_description()});
  }
  return options;
}

std::string UnexpectedWord(const std::string& subcommand, const std::string& word) {
  if (!word.starts_with('-')) return subcommand + " does not expect " + Quoted(word);
  const std::string name = word.substr(0, word.find('='));
  std::vector<std::string> known = {"--help"};
  std::vector<std::string> owners;
  for (const std::string& each : SubcommandNames()) {
    for (const OptionHelp& option : OptionsOf(each)) {
      if (each == subcommand) known.push_back(option.name);
      if (option.name == name) owners.push_back(each);
    }
  }
  return NoSuchOption(subcommand, name, known, owners);
}

// `words` start with the subcommand, and end before the command's dashes.
void ParseOptions(Grammar& grammar, const std::vector<std::string>& words, bool has_dashes) {
  const std::string& subcommand = words.front();
  const auto refuse = [&](const std::string& why) {
    throw InputError(
        fmt::format("{}\n{}More: rankwatch {} --help", why, UsageOf(subcommand), subcommand));
  };
  try {
    grammar.app().parse(std::vector<std::string>(words.rbegin(), words.rend() - 1));
  } catch (const CLI::ParseError& error) {
    refuse(Escaped(error.what()));
  }
  std::vector<std::string> strays = grammar.app().remaining();
  std::erase(strays, "--");
  if (strays.empty()) return;
  // A command with no dashes before it has its first word taken for the suite file.
  const std::string first = grammar.run().suite.value_or(strays.front()).string();
  const bool comes_first =
      std::ranges::find(words, first) <= std::ranges::find(words, strays.front());
  const std::string advice =
      grammar.takes_command() && !has_dashes && comes_first ? MissingDashes(words, first) : "";
  if (!advice.empty()) throw InputError(Quoted(first) + " is out of place. " + advice);
  refuse(UnexpectedWord(subcommand, strays.front()));
}

int FollowSubcommand(std::vector<std::string> words) {
  const std::string subcommand = words.front();
  const auto dashes = std::ranges::find(words, "--");
  if (std::any_of(words.begin(), dashes, AsksForHelp)) {
    std::cout << HelpOf(subcommand, OptionsOf(subcommand));
    return 0;
  }
  Grammar grammar(subcommand);
  const bool has_dashes = dashes != words.end();
  if (grammar.takes_command() && has_dashes) {
    grammar.run().command.assign(dashes + 1, words.end());
    words.erase(dashes, words.end());
  }
  ParseOptions(grammar, words, has_dashes);
  try {
    return grammar.Act();
  } catch (const InputError& error) {
    const std::optional<std::filesystem::path>& suite = grammar.run().suite;
    const std::string advice = suite && !has_dashes ? MissingDashes(words, *suite) : "";
    if (advice.empty()) throw;
    throw InputError(fmt::format("{}\n{}", error.what(), advice));
  }
}

}  // namespace

int FollowCommandLine(std::vector<std::string> words) {
  if (words.empty()) {
    std::cerr << ProgramHelp();
    return kExitBadInput;
  }
  const auto wants_help = [](const std::string& word) {
    return word == "help" || AsksForHelp(word);
  };
  if (std::ranges::all_of(words, wants_help)) {
    std::cout << ProgramHelp();
    return 0;
  }
  if (wants_help(words.front())) words = {*std::ranges::find_if_not(words, wants_help), "--help"};
  if (words.front() == "--version") {
    std::cout << "rankwatch " RANKWATCH_VERSION "\n";
    return 0;
  }
  if (std::ranges::count(SubcommandNames(), words.front()) == 0)
    throw InputError(NoSuchSubcommand(words) + "\nMore: rankwatch --help");
  return FollowSubcommand(std::move(words));
}

}  // namespace rankwatch
