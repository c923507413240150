#include "runner/plan/input/typography.h"

#include <algorithm>
#include <array>

#include "runner/text/input_error.h"
#include "runner/text/quoting.h"
#include "runner/waiver/name_words.h"

namespace rankwatch {
namespace {

bool BeginsWithDash(std::string_view word) {
  return word.starts_with("–") || word.starts_with("—") || word.starts_with("−");
}

}  // namespace

bool OpensTypographicQuote(std::string_view text) {
  return std::ranges::any_of(std::array{"“", "”", "„", "‘", "’", "‚", "«"},
                             [&](const char* quote) { return text.starts_with(quote); });
}

void RefuseTypography(std::string_view word) {
  const std::string_view value = word.starts_with('-') ? word.substr(word.find('=') + 1) : word;
  if (OpensTypographicQuote(value)) {
    throw InputError(Quoted(word) + " has a typographic quote; write \" or '");
  }
  if (BeginsWithDash(word)) {
    throw InputError(Quoted(word) + " begins with a typographic dash; write - or --");
  }
  if (word.find("\u00A0") != std::string_view::npos) {
    throw InputError(Quoted(word) + " has a no-break space; write a plain one");
  }
}

void RefuseTypographicOptions(const ListLine& line) {
  bool follows_option = false;
  for (std::string_view rest = line.name; !rest.empty();) {
    const std::string_view word = TakeNameWord(rest);
    // A dash that stands alone may be part of an entry's name.
    const bool is_option = word.starts_with('-') || (BeginsWithDash(word) && word.size() > 3);
    try {
      if (is_option || follows_option) RefuseTypography(word);
    } catch (const InputError& error) {
      line.Refuse(error.what());
    }
    follows_option = is_option && word.size() > 1;
  }
}

}  // namespace rankwatch
