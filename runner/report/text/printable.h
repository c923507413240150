// Makes text that came from a test fit to show, in a terminal or in XML.
#pragma once

#include <string>
#include <string_view>

namespace rankwatch {

// Valid UTF-8 with no control character but newline and tab. Terminal sequences are dropped, a
// carriage return ends a line, and other controls, marks that reorder text, U+FFFE and U+FFFF
// become U+FFFD.
std::string Printable(std::string_view text);

// The same, with spaces for newlines and tabs.
std::string PrintableLine(std::string_view text);

// The first line that has any text, printable, and cut with "…" after `longest` bytes.
std::string Headline(std::string_view text, size_t longest = 200);

// The first, or last, `count` lines, printable, each cut after 400 bytes. A further line tells how
// many are left out. Blank lines at either end do not count.
std::string FirstLines(std::string_view text, size_t count);
std::string LastLines(std::string_view text, size_t count);

}  // namespace rankwatch
