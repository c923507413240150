#include "runner/report/text/block.h"

#include <fmt/format.h>

#include <ranges>

#include "runner/report/text/printable.h"

namespace rankwatch {
namespace {

constexpr std::string_view kIndent = "  ";
constexpr size_t kLabelWidth = 11;
constexpr size_t kColumns = 100;

}  // namespace

void Block::Title(Heading heading, std::string_view subject) {
  if (!text_.empty()) text_ += '\n';
  text_ += Paint(heading.word, heading.tone, style_);
  if (!subject.empty()) text_ += "  " + PrintableLine(subject);
  text_ += '\n';
}

void Block::Paragraph(std::string_view text) { Append(text, kIndent, kIndent); }

void Block::Row(std::string_view label, std::string_view text) {
  Append(text, Margin(label), std::string(kIndent.size() + kLabelWidth, ' '));
}

void Block::List(std::string_view label, std::span<const std::string> parts,
                 std::string_view separator) {
  const std::string line = Joined(parts, separator);
  Row(label, FitsInRow(line) ? line : Joined(parts, "\n"));
}

void Block::Command(std::string_view label, std::string_view command) {
  Append(command, Margin(label), "");
}

std::string Block::Margin(std::string_view label) const {
  return fmt::format("{}{} ", kIndent,
                     Paint(fmt::format("{:{}}", label, kLabelWidth - 1), Tone::kQuiet, style_));
}

void Block::Append(std::string_view text, std::string_view first_margin, std::string_view margin) {
  std::string lines = Printable(text);
  lines.erase(lines.find_last_not_of(" \t\n") + 1);
  lines.erase(0, lines.find_first_not_of('\n'));
  std::string_view next_margin = first_margin;
  for (const auto line : std::views::split(lines, '\n')) {
    if (!line.empty()) text_.append(next_margin).append(line.begin(), line.end());
    text_ += '\n';
    next_margin = margin;
  }
}

std::string HeadedLine(Heading heading, std::string_view subject, std::string_view gist,
                       Style style) {
  constexpr size_t kLongestGist = 300;
  const std::string headline = Headline(gist, kLongestGist);
  return fmt::format("{} {}{}{}\n", Paint(fmt::format("{:<10}", heading.word), heading.tone, style),
                     PrintableLine(subject), headline.empty() ? "" : " - ", headline);
}

bool FitsInRow(std::string_view text) {
  return kIndent.size() + kLabelWidth + text.size() <= kColumns;
}

}  // namespace rankwatch
