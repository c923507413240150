#include "runner/plan/suite/command_key.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "runner/plan/input/bounds.h"
#include "runner/plan/input/shell_words.h"
#include "runner/plan/input/typography.h"
#include "runner/text/quoting.h"

namespace rankwatch {
namespace {

// [env, CUDA_VISIBLE_DEVICES=0,1, pytest]. A list with no space after any comma is taken as it is.
void RefusePartedWord(const std::vector<YamlValue>& items) {
  for (size_t i = 2; i < items.size() && !items[1].touches_comma; ++i) {
    const std::string& before = items[i - 1].Text();
    const std::string& word = items[i].Text();
    if (!items[i].touches_comma || !items[i - 1].is_plain || word.starts_with('-')) continue;
    const bool in_numbers = std::isdigit(before.back() & 0xFF) && std::isdigit(word.front() & 0xFF);
    if (before.find('=') == std::string::npos && !in_numbers) continue;
    items[i].Refuse(
        fmt::format("inside brackets a comma ends a word; write \"{},{}\" in quotes, or a space "
                    "after the comma",
                    Escaped(before), Escaped(word)));
  }
}

std::vector<std::string> ListedWords(const std::vector<YamlValue>& items) {
  constexpr std::array kShellOnly = {"&&", "||", "|", ">", ">>", "2>&1"};
  std::vector<std::string> words;
  for (const YamlValue& item : items) {
    const std::string& word = words.emplace_back(item.Text());
    if (item.is_plain) item.As(RefuseTypography);
    if (std::ranges::count(kShellOnly, word) == 0) continue;
    item.Refuse(fmt::format(
        "the command has the shell operator {}, but no shell runs it; write [sh, -c, \"...\"]",
        Quoted(word)));
  }
  RefusePartedWord(items);
  return words;
}

}  // namespace

std::vector<std::string> CommandWordsOf(const YamlValue& field) {
  if (field.joins_word_by_backslash)
    field.Refuse(
        "a line ends in a word and a backslash, which makes one word of two; put a space between");
  const auto split = [&](const std::string& line) {
    return SplitShellWords(line,
                           field.joins_line_to_comment ? Comments::kRefused : Comments::kFine);
  };
  std::vector<std::string> words =
      field.kind == YamlValue::Kind::kText ? field.As(split) : ListedWords(field.Items());
  for (const std::string& word : words) {
    if (word.size() <= kMostWordBytes) continue;
    field.Refuse(fmt::format("a word is longer than the limit of {} bytes", kMostWordBytes));
  }
  return words;
}

}  // namespace rankwatch
