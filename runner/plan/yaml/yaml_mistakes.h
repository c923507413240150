#pragma once

#include <string>
#include <string_view>

namespace rankwatch {

// What is likely wrong where yaml-cpp gave up with `complaint`, which seldom says: "; a line is
// indented with a tab". `line` counts from 0. Empty when no usual mistake fits.
std::string LikelyYamlMistake(std::string_view text, int line, std::string_view complaint);

}  // namespace rankwatch
