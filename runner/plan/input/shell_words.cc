#include "runner/plan/input/shell_words.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>

#include "runner/plan/input/typography.h"
#include "runner/text/input_error.h"
#include "runner/text/quoting.h"

namespace rankwatch {
namespace {

constexpr std::string_view kBlanks = " \t\r\n";
constexpr std::string_view kOperators = "|&;<>()`";

bool IsAmong(char c, std::string_view set) { return set.find(c) != std::string_view::npos; }

char TakeCharacter(std::string_view& rest) {
  const char c = rest.front();
  rest.remove_prefix(1);
  return c;
}

[[noreturn]] void RefuseShellSyntax(std::string_view what) {
  throw InputError(fmt::format(
      "the command has {}, but no shell runs it; quote that, or write [sh, -c, \"...\"]", what));
}

// Drops blanks, comments and continued line ends. Returns whether a line ended among them.
bool SkipGap(std::string_view& rest, Comments comments) {
  bool line_ended = false;
  while (!rest.empty()) {
    if (rest.size() > 1 && rest.front() == '\\' && IsAmong(rest[1], kBlanks)) {
      rest.remove_prefix(std::min(rest.find_first_not_of(" \t", 1), rest.size()));
      if (rest.starts_with('\n')) rest.remove_prefix(1);
    } else if (rest.front() == '#') {
      if (comments == Comments::kRefused) {
        throw InputError("in a folded block a comment swallows the lines after it; move it above");
      }
      rest.remove_prefix(std::min(rest.find('\n'), rest.size()));
    } else if (IsAmong(rest.front(), kBlanks)) {
      if (TakeCharacter(rest) == '\n') line_ended = true;
    } else {
      break;
    }
  }
  return line_ended;
}

// What a backslash and the next character stand for.
std::string TakeEscaped(std::string_view& rest) {
  const char c = TakeCharacter(rest);
  return c == '\n' ? "" : std::string(1, c);
}

std::string TakeQuoted(char quote, std::string_view& rest) {
  std::string text;
  while (!rest.empty()) {
    const char c = TakeCharacter(rest);
    if (c == quote) return text;
    const bool escapes =
        c == '\\' && quote == '"' && !rest.empty() && IsAmong(rest.front(), "$`\"\\\n");
    text += escapes ? TakeEscaped(rest) : std::string(1, c);
  }
  throw InputError(fmt::format("the command has a {} that is never closed", quote));
}

std::string TakeWord(std::string_view& rest) {
  RefuseTypography(rest.substr(0, rest.find_first_of(" \t\r\n\"'\\")));
  std::string word;
  while (!rest.empty() && !IsAmong(rest.front(), kBlanks)) {
    if (IsAmong(rest.front(), kOperators)) {
      RefuseShellSyntax("the shell operator " +
                        Quoted(rest.substr(0, rest.find_first_not_of(kOperators))));
    }
    const char c = TakeCharacter(rest);
    if (c == '\'' || c == '"') {
      word += TakeQuoted(c, rest);
    } else if (c == '\\' && !rest.empty()) {
      word += TakeEscaped(rest);
    } else {
      word += c;
    }
  }
  return word;
}

void RefuseAssignment(std::string_view line) {
  static const RE2 kAssignment(R"(^([A-Za-z_]\w*)=)");
  std::string name;
  if (!RE2::PartialMatch(std::string(line), kAssignment, &name)) return;
  throw InputError(fmt::format(
      "the command begins by setting {}, but no shell runs it; put the variable under `env:`",
      Quoted(name)));
}

}  // namespace

std::vector<std::string> SplitShellWords(std::string_view line, Comments comments) {
  std::vector<std::string> words;
  SkipGap(line, comments);
  RefuseAssignment(line);
  while (!line.empty()) {
    words.push_back(TakeWord(line));
    if (SkipGap(line, comments) && !line.empty()) RefuseShellSyntax("a second line");
  }
  return words;
}

std::string PathHint(std::string_view path) {
  if (path.starts_with('~')) return "; ~ is not expanded";
  return path.find('$') == std::string_view::npos ? "" : "; variables are not expanded";
}

}  // namespace rankwatch
