#include "runner/report/text/style.h"

#include <fmt/color.h>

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

}  // namespace rankwatch
