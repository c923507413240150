#pragma once

#include <string_view>

#include "runner/waiver/list_line.h"

namespace rankwatch {

// Throws InputError for an unquoted word of a command in which a word processor, a chat or a web
// page has replaced the quotes, the dash of an option, or a space.
void RefuseTypography(std::string_view word);

// The same for the options of a line of a test list or waiver file. Names may have any characters.
void RefuseTypographicOptions(const ListLine& line);

// Whether `text` begins with such a quote.
bool OpensTypographicQuote(std::string_view text);

}  // namespace rankwatch
