// The kinds of option that subcommands have, over CLI11. Each stores its value while `app` parses,
// or throws InputError with the option's name.
//
// Only command_line.cc includes this, since every unit with CLI11 in it is slow to compile.
#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "runner/plan/input/quantities.h"
#include "runner/text/input_error.h"
#include "runner/text/quoting.h"
#include "runner/text/suggestion.h"
#include "runner/text/utf8.h"

namespace rankwatch {

// The heading, in the help, of the options that are added next.
inline void BeginGroup(CLI::App& app, const std::string& heading) {
  app.option_defaults()->group(heading);
}

// `kind` stands for the value in the help. A name with no dashes makes an argument.
inline CLI::Option* AddOption(CLI::App& app, const std::string& name, const std::string& kind,
                              const std::function<void(const std::string&)>& take,
                              const std::string& help) {
  const auto take_named = [take, name](const std::string& text) {
    try {
      take(text);
    } catch (const InputError& error) {
      throw InputError(name + ": " + error.what());
    }
  };
  return app.add_option_function<std::string>(name, take_named, help)->type_name(kind);
}

inline CLI::Option* AddText(CLI::App& app, const std::string& name, const std::string& kind,
                            auto& value, const std::string& help) {
  const auto take = [&value](const std::string& text) { value = text; };
  return AddOption(app, name, kind, take, help);
}

// `parse` is a function such as ParseDuration.
inline void AddParsed(CLI::App& app, const std::string& name, const std::string& kind, auto& value,
                      auto* parse, const std::string& help) {
  const auto take = [&value, parse](const std::string& text) { value = parse(text); };
  AddOption(app, name, kind, take, help);
}

inline void AddCount(CLI::App& app, const std::string& name, std::optional<int>& value,
                     const std::string& help, int most, int least = 1) {
  const auto take = [=, &value](const std::string& text) {
    value = ParseCount(text, name, most, least);
  };
  app.add_option_function<std::string>(name, take, help)->type_name("N");
}

// `choices` are in the order of the enum's values.
template <typename Enum>
void AddChoice(CLI::App& app, const std::string& name, auto& value,
               const std::vector<std::string>& choices, const std::string& help) {
  const auto take = [&value, choices](const std::string& text) {
    const auto choice = std::ranges::find(choices, text);
    if (choice == choices.end())
      throw InputError(fmt::format("{} is unknown; {}", Quoted(text), Suggestion(text, choices)));
    value = static_cast<Enum>(choice - choices.begin());
  };
  AddOption(app, name, fmt::to_string(fmt::join(choices, "|")), take, help);
}

// One that may be repeated.
inline CLI::Option* AddList(CLI::App& app, const std::string& name, const std::string& kind,
                            auto& values, const std::string& help) {
  return app.add_option(name, values, help + " (repeatable)")
      ->type_name(kind)
      ->allow_extra_args(false);
}

// The same with a function that returns each value, or refuses it.
inline void AddCheckedList(CLI::App& app, const std::string& name, const std::string& kind,
                           std::vector<std::string>& values,
                           std::string (*check)(const std::string&), const std::string& help) {
  const auto take = [&values, check](const std::string& text) { values.push_back(check(text)); };
  AddOption(app, name, kind, take, help + " (repeatable)")->trigger_on_parse();
}

// One that may be repeated, and takes KEY=VALUE.
inline void AddPairs(CLI::App& app, const std::string& name,
                     std::map<std::string, std::string>& pairs, const std::string& help) {
  const auto take = [&pairs](const std::string& text) {
    const size_t equals = text.find('=');
    if (equals == 0 || equals == std::string::npos)
      throw InputError(Quoted(text) + " is not KEY=VALUE, as in gpu=B200");
    pairs[ValidText(text.substr(0, equals))] = ValidText(text.substr(equals + 1));
  };
  AddOption(app, name, "KEY=VALUE", take, help + " (repeatable)")->trigger_on_parse();
}

}  // namespace rankwatch
