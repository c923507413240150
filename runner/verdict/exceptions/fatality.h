#pragma once
#include <vector>

#include "runner/verdict/exceptions/raised.h"

namespace rankwatch {

// Which exceptions ended their process, or left it waiting to be ended.

enum class Fatality {
  kSurvived,
  kLikely,  // Its process ended soon after, and nothing says that it went on meanwhile.
  kSure,
};

// One for each of `all`, which is oldest first.
std::vector<Fatality> FatalitiesOf(const std::vector<Raised>& all, const ProcessEnds& ends);

// Whether `text` holds the exception's message, and that is long enough not to be there by chance.
bool Quotes(const std::string& text, const Raised& raised);

}  // namespace rankwatch
