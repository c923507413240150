#include "runner/report/style.h"

#include <fmt/color.h>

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
  return style.color ? fmt::format(LookOf(tone), "{}", text) : std::string(text);
}

}  // namespace rankwatch
