// The text of --help. CLI11 does not lay it out: its newer versions reflow the examples.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace rankwatch {

struct OptionHelp {
  std::string group;  // The heading that it stands under.
  std::string name;   // "--timeout", or "RUN" for an argument.
  std::string value;  // "TIME"; empty for a flag and for an argument.
  std::string meaning;
};

// In the order of the help.
std::vector<std::string> SubcommandNames();

std::string ProgramHelp();

// `subcommand` is one of SubcommandNames(). The first gives only the lines that show its forms.
std::string UsageOf(std::string_view subcommand);
std::string HelpOf(std::string_view subcommand, std::span<const OptionHelp> options);

}  // namespace rankwatch
