#pragma once

#include <string>
#include <string_view>

namespace rankwatch {

// How text for people is dressed.
struct Style {
  bool color = false;
};

enum class Tone { kGood, kBad, kWarning, kQuiet };

// `text` in the colour of `tone`, or as it is where `style` has no colour.
std::string Paint(std::string_view text, Tone tone, Style style);

}  // namespace rankwatch
