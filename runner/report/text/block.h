#pragma once

#include <span>
#include <string>
#include <string_view>

#include "runner/report/text/style.h"
#include "runner/report/text/wording.h"

namespace rankwatch {

enum class Detail {
  kBrief,  // About one screen at most; what is cut is marked.
  kFull,
};

// Lays out headings with labelled rows below them. All text that it is given is made printable,
// and a row or paragraph with no text is left out.
//
//   CRASHED  tests/test_beam.py::test_e2e
//     a paragraph
//     label      a row, whose further lines
//                hang below the first
class Block {
 public:
  explicit Block(Style style) : style_(style) {}

  // Any but the first has a blank line above it.
  void Title(Heading heading, std::string_view subject);

  void Paragraph(std::string_view text);
  void Row(std::string_view label, std::string_view text);

  // `parts` on one line with `separator` between them where they fit, else on a line each.
  void List(std::string_view label, std::span<const std::string> parts, std::string_view separator);

  // A row to paste into a shell: its further lines are not indented, which would change them.
  void Command(std::string_view label, std::string_view command);

  // Whole lines, each with its newline.
  const std::string& text() const { return text_; }

 private:
  std::string Margin(std::string_view label) const;
  void Append(std::string_view text, std::string_view first_margin, std::string_view margin);

  Style style_;
  std::string text_;
};

// One whole line, printable: the heading in a column of its own, `subject`, and the first line of
// `gist`.
std::string HeadedLine(Heading heading, std::string_view subject, std::string_view gist,
                       Style style);

// Whether `text` fits beside a label on a line of 100 columns.
bool FitsInRow(std::string_view text);

}  // namespace rankwatch
