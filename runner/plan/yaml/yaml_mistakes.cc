#include "runner/plan/yaml/yaml_mistakes.h"

#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <ranges>

namespace rankwatch {
namespace {

struct YamlMistake {
  std::string_view complaint;  // A part of it.
  const char* text;            // A regex.
  const char* cause;
};

// The first that fits is told.
constexpr auto kYamlMistakes = std::to_array<YamlMistake>({
    {"", "^(<{7}|={7}|>{7})( |$)", "a merge conflict is not resolved"},
    {"", "^```", "remove the ``` lines of Markdown"},
    {"", R"(\{\{|\{%|^% ?(if|for) )", "if the file is a template, render it first"},
    {"EOF in scalar", "", "a quote above is never closed"},
    {"invalid unicode", "", R"(write the character itself, in place of its two \u escapes)"},
    {"escape", "", R"(inside double quotes a backslash begins an escape; use single quotes)"},
    {"", "^ *\t", "a line is indented with a tab"},
    {"", "\xC2\xA0", "the line has a no-break space"},
    {"", R"([:\[,] *>[=\w])", R"(quote a value that starts with '>', as in ">=2.29")"},
    {"anchor", R"([:\[,-] *\*(\S*[*.?]|\s*$))",
     R"(quote a glob that starts with '*', as in "*a*")"},
    {"sequence flow", R"(\[.*\w\[)", "inside brackets, quote a word that has brackets itself"},
    {"", R"(^[ -]*\w+:[^\s:])", "a space must follow the colon"},
    {"", R"(: +("[^"]*"|'[^']*') +[^ #,}])", "quote the whole value, or write it as a list"},
    {"map value", R"(^[^{]*\w: +\S.*: )", "quote a value that has ': ' in it"},
    {"map value", "", "check the indentation"},
    {"end of map", "", "check the indentation, and the quotes"},
    {"flow not found", "", "a bracket is not closed"},
});

}  // namespace

std::string LikelyYamlMistake(std::string_view text, int line, std::string_view complaint) {
  // The parser may notice only on the next line.
  std::string near;
  for (const auto part : std::views::split(text, '\n') | std::views::drop(std::max(line - 1, 0)) |
                             std::views::take(2)) {
    near.append(part.begin(), part.end()) += '\n';
  }
  near.resize(near.find_last_not_of('\n') + 1);
  for (const YamlMistake& mistake : kYamlMistakes) {
    if (complaint.find(mistake.complaint) != std::string_view::npos &&
        RE2::PartialMatch(near, RE2(std::string("(?m)") + mistake.text, RE2::Latin1))) {
      return std::string("; ") + mistake.cause;
    }
  }
  return "";
}

}  // namespace rankwatch
