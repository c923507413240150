#pragma once
#include <string>
#include <string_view>

namespace rankwatch {

// Tells a line that says something new from one that is only repeated.

// Equal for lines that differ only in times, durations, ports and pids. In a line that speaks of
// waiting or of trying again, no number counts. Any other number does: "step 7" is news.
std::string ShapeOf(std::string_view line);

// `text` with a note in the place of each long run of lines that repeat those just before.
std::string WithoutRepeats(std::string_view text);

}  // namespace rankwatch
