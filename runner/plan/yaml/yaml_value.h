#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "runner/text/input_error.h"

namespace rankwatch {

// A value in a YAML file that knows where it was written. An accessor that finds something other
// than it expects throws an InputError that begins "FILE:LINE: ".
struct YamlValue {
  enum class Kind : std::uint8_t { kNull, kText, kList, kMap };

  // As it is written: `yes`, `010` and `1e3` stay so. Typographic quotes around it are refused.
  [[nodiscard]] const std::string& Text() const;

  // A glob, regex or path: one line, not empty and not too long. A block's last line end is
  // dropped.
  [[nodiscard]] std::string Line() const;

  // Such a line that is only shown, and so may have any quotes.
  [[nodiscard]] std::string Name() const;

  // A list's items, and a map's fields. A key with no value has none of either.
  [[nodiscard]] const std::vector<YamlValue>& Items() const;
  [[nodiscard]] const std::vector<YamlValue>& Fields() const;

  // A list's items, or a single value as the only one. More than `most` are refused.
  [[nodiscard]] std::span<const YamlValue> OneOrMore(size_t most) const;

  // The field with this key. Find gives null where Get refuses.
  [[nodiscard]] const YamlValue* Find(std::string_view name) const;
  [[nodiscard]] const YamlValue& Get(std::string_view name) const;

  // Refuses a field whose key is not one of `known`, with a suggestion.
  void ExpectKeyAmong(const std::vector<std::string>& known) const;

  [[noreturn]] void Refuse(std::string_view problem) const;

  // The result of `step`, with this place put before the message of any InputError from it.
  template <typename Step>
  auto Blame(const Step& step) const {
    try {
      return step();
    } catch (const InputError& error) {
      Refuse(error.what());
    }
  }

  // What `parse` makes of the text, blamed likewise.
  template <typename Parse>
  auto As(const Parse& parse) const {
    const std::string& written = Text();
    return Blame([&] { return parse(written); });
  }

  Kind kind = Kind::kNull;
  bool is_plain = false;                 // A text with no quotes, and no block.
  bool touches_comma = false;            // Such a text, right after a comma.
  bool joins_line_to_comment = false;    // YAML has joined a line to one that has a '#'.
  bool joins_word_by_backslash = false;  // It has joined one that ends in `word\` to the next.
  std::shared_ptr<const std::string> file;
  int line = 1;     // For a field, that of its key.
  std::string key;  // Empty unless this is a field.
  std::string text;
  std::vector<YamlValue> children;
};

}  // namespace rankwatch
