#pragma once

#include <string>
#include <string_view>

namespace rankwatch {

// How text for people is dressed.
struct Style {
  bool color = false;
  bool in_workflow = false;  // GitHub Actions reads the text, and obeys commands in it.
};

enum class Tone { kGood, kBad, kWarning, kQuiet };

// `text`, made printable, in the colour of `tone` where `style` has colours.
std::string Paint(std::string_view text, Tone tone, Style style);

// `text` with nothing in it that the reader would obey.
std::string WithoutCommands(std::string text, Style style);

}  // namespace rankwatch
