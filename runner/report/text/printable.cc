#include "runner/report/text/printable.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <re2/re2.h>

#include <algorithm>
#include <ranges>
#include <vector>

#include "runner/text/controls.h"
#include "runner/text/counted.h"
#include "runner/text/utf8.h"

namespace rankwatch {
namespace {

constexpr size_t kLongestLine = 400;

std::string Cut(std::string_view line, size_t longest) {
  return line.size() <= longest ? std::string(line) : TextHead(line, longest) + "…";
}

std::vector<std::string> SplitLines(std::string_view text, size_t longest) {
  std::string whole = Printable(text);
  whole.erase(whole.find_last_not_of(" \t\n") + 1);
  std::vector<std::string> lines;
  for (const auto part : std::views::split(whole, '\n')) {
    const std::string_view line(part.begin(), part.end());
    if (lines.empty() && line.find_first_not_of(" \t") == std::string_view::npos) continue;
    lines.push_back(Cut(line, longest));
  }
  return lines;
}

}  // namespace

std::string Printable(std::string_view text) {
  if (std::ranges::all_of(text, [](char c) { return (c >= ' ' && c <= '~') || c == '\n'; })) {
    return std::string(text);
  }
  static const RE2 kSequence(
      R"(\x1b(\[[0-?]*[ -/]*[@-~]|[\]PX^_][^\a\x1b\n]*(\a|\x1b\\)|[()][0-~]))");
  static const RE2 kReturn(R"(\r+\n?)");
  std::string clean = ValidText(text);
  RE2::GlobalReplace(&clean, kSequence, "");
  RE2::GlobalReplace(&clean, kReturn, "\n");
  return Respelled(clean, [](char32_t character, std::string_view bytes) {
    return std::string(IsControl(character) && character != '\t' ? "\uFFFD" : bytes);
  });
}

std::string PrintableLine(std::string_view text) {
  std::string line = Printable(text);
  std::ranges::replace_if(line, [](char c) { return c == '\n' || c == '\t'; }, ' ');
  return line;
}

std::string Headline(std::string_view text, size_t longest) {
  const std::vector<std::string> lines = SplitLines(text, longest);
  return lines.empty() ? "" : lines.front();
}

std::string FirstLines(std::string_view text, size_t count) {
  std::vector<std::string> lines = SplitLines(text, kLongestLine);
  if (lines.size() > count) {
    lines[count] = fmt::format("… {}", Counted(lines.size() - count, "more line"));
    lines.resize(count + 1);
  }
  return fmt::to_string(fmt::join(lines, "\n"));
}

std::string LastLines(std::string_view text, size_t count) {
  std::vector<std::string> lines = SplitLines(text, kLongestLine);
  if (lines.size() > count) {
    const size_t left_out = lines.size() - count;
    lines.erase(lines.begin() + 1, lines.begin() + left_out);
    lines.front() = fmt::format("… {}", Counted(left_out, "earlier line"));
  }
  return fmt::to_string(fmt::join(lines, "\n"));
}

}  // namespace rankwatch
