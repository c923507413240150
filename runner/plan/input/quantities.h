// Durations, sizes and counts as users write them. Each parser throws InputError, with examples of
// what it accepts.
#pragma once

#include <cstdint>
#include <string_view>

namespace rankwatch {

// Seconds, from "90s", "1.5m", "1h30m", "10 minutes", "500ms" or a bare number of seconds. Above
// zero, and at most a year.
double ParseDuration(std::string_view text);

// The same, or 0 for "none".
double ParseTimeLimit(std::string_view text);

// Bytes, from "512M", "2G", "1.5GiB", "2gb" or a bare number of bytes. All units are binary.
std::uint64_t ParseSize(std::string_view text);

// A whole number from `least` to `most`. `what` names it in the message.
int ParseCount(std::string_view text, std::string_view what, int most, int least = 1);

}  // namespace rankwatch
