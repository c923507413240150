#pragma once

#include <string>
#include <string_view>

namespace rankwatch {

// How text for people is dressed.
struct Style {
  bool color = false;
};

enum class Tone { kGood, kBad, kWarning, kQuiet };

// `text`, made printable, in the colour of `tone` where `style` has colours.
std::string Paint(std::string_view text, Tone tone, Style style);

}  // namespace rankwatch
