// Puts users' text into GitHub's Markdown so that it stays text.
#pragma once

#include <span>
#include <string>
#include <string_view>

namespace rankwatch {

// A code span: GitHub finds links, mentions, issue numbers and emoji in all other text, however it
// is escaped. It is one printable line, cut with "…" after `longest` bytes.
std::string CodeSpan(std::string_view text, size_t longest = 300);

// A table's row, with its newline. `cells` are Markdown, and may have pipes in code spans.
std::string MarkdownRow(std::span<const std::string> cells);

// A fenced block of whole lines, made printable.
std::string CodeBlock(std::string_view text);

}  // namespace rankwatch
