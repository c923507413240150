#include "runner/report/text/markdown.h"

#include <algorithm>
#include <set>

#include "runner/report/text/printable.h"
#include "runner/text/utf8.h"

namespace rankwatch {

std::string CodeSpan(std::string_view text, size_t longest) {
  std::string line = PrintableLine(text);
  if (line.size() > longest) line = TextHead(line, longest) + "…";
  if (line.empty()) line = " ";
  // A span ends at the next run of as many backticks as began it. Renderers limit that number.
  std::set<size_t> runs;
  for (size_t start = 0, end = 0; (start = line.find('`', end)) != std::string::npos;) {
    end = std::min(line.find_first_not_of('`', start), line.size());
    runs.insert(end - start);
  }
  std::string fence = "`";
  while (runs.contains(fence.size())) fence += '`';
  // One space at each end is not part of the text.
  const bool padded = line.starts_with('`') || line.ends_with('`') || line.starts_with(' ');
  return padded ? fence + " " + line + " " + fence : fence + line + fence;
}

std::string MarkdownRow(std::span<const std::string> cells) {
  std::string row = "|";
  for (const std::string& cell : cells) {
    row += ' ';
    for (const char c : cell) row += c == '|' ? std::string("\\|") : std::string(1, c);
    row += " |";
  }
  return row + "\n";
}

std::string CodeBlock(std::string_view text) {
  std::string lines = Printable(text);
  if (!lines.ends_with('\n')) lines += '\n';
  // Only as many backticks as opened it can close it.
  std::string fence = "```";
  while (lines.find(fence) != std::string::npos) fence += fence;
  return fence + "text\n" + lines + fence + "\n";
}

}  // namespace rankwatch
