#include "runner/report/text/style.h"

#include <fmt/color.h>
#include <re2/re2.h>

#include "runner/report/text/printable.h"

namespace rankwatch {
namespace {

fmt::text_style LookOf(Tone tone) {
  switch (tone) {
    case Tone::kGood:
      return fmt::fg(fmt::terminal_color::green);
    case Tone::kBad:
      return fmt::fg(fmt::terminal_color::red) | fmt::emphasis::bold;
    case Tone::kWarning:
      return fmt::fg(fmt::terminal_color::yellow);
    case Tone::kQuiet:
      return fmt::emphasis::faint;
  }
  return {};
}

}  // namespace

std::string Paint(std::string_view text, Tone tone, Style style) {
  const std::string printable = Printable(text);
  return style.color ? fmt::format(LookOf(tone), "{}", printable) : printable;
}

std::string WithoutCommands(std::string text, Style style) {
  if (!style.in_workflow) return text;
  // The first form may be indented, and the second may stand anywhere in a line.
  static const LazyRE2 kColons = {R"((?m)^([\pZ\t]*):(:.*::))"};
  static const LazyRE2 kHashes = {R"(##\[)"};
  RE2::GlobalReplace(&text, *kColons, R"(\1: \2)");
  RE2::GlobalReplace(&text, *kHashes, "## [");
  return text;
}

}  // namespace rankwatch
