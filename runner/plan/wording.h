// The parts of a message about a word that the user typed.
#pragma once

#include <span>
#include <string>
#include <string_view>

namespace rankwatch {

// `text`, cut if it is long, with no control characters; and the same in quotes.
std::string Escaped(std::string_view text);
std::string Quoted(std::string_view word);

// The one of `known` that `word` is most likely a slip for. Empty when none is near.
std::string Nearest(std::string_view word, std::span<const std::string> known);

// "did you mean 'timeout'?", or else "expected one of: name, command, …".
std::string Suggestion(std::string_view word, std::span<const std::string> known);

}  // namespace rankwatch
