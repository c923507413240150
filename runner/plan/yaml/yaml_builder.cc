#include "runner/plan/yaml/yaml_builder.h"

#include <fmt/format.h>
#include <yaml-cpp/mark.h>

#include <algorithm>
#include <array>
#include <span>
#include <utility>

#include "runner/plan/input/bounds.h"
#include "runner/text/phrases.h"
#include "runner/text/quoting.h"
#include "runner/text/utf8.h"

namespace rankwatch {
namespace {

using Kind = YamlValue::Kind;

// A map's own keys beat those that `<<` brings, and in a list of merges the earlier beats the
// later. Parsers disagree on which of two `<<` keys wins, so those must bring different keys.
void AddMerges(const std::vector<YamlValue>& merges, std::vector<YamlValue>& fields) {
  std::map<std::string, const YamlValue*> bringers;
  for (const YamlValue& own : fields) bringers.emplace(own.key, nullptr);
  for (const YamlValue& merge : merges) {
    for (const YamlValue& map :
         merge.kind == Kind::kList ? std::span(merge.children) : std::span(&merge, 1)) {
      for (const YamlValue& field : map.Fields()) {
        const auto [first, is_new] = bringers.emplace(field.key, &merge);
        if (is_new) fields.push_back(field);
        if (first->second == nullptr || first->second == &merge) continue;
        merge.Refuse(fmt::format("the << on line {} brings {} too; write <<: [*first, *second]",
                                 first->second->line, Quoted(field.key)));
      }
    }
  }
}

// A map's fields, from its keys and values in turn.
std::vector<YamlValue> PairUp(std::vector<YamlValue> parts) {
  std::vector<YamlValue> fields;
  std::vector<YamlValue> merges;
  std::map<std::string, int> lines;
  for (size_t i = 0; i + 1 < parts.size(); i += 2) {
    const YamlValue& key = parts[i];
    YamlValue& field = parts[i + 1];
    if (key.kind == Kind::kMap) key.Refuse("if {{ … }} is a template's, render the file first");
    if (key.touches_comma && field.kind == Kind::kNull) {
      key.Refuse(R"(inside braces a comma ends a value; quote the value, as in "0,1")");
    }
    field.key = key.Text();
    field.line = key.line;
    const auto [first, is_new] = lines.emplace(field.key, field.line);
    if (!is_new && field.key != "<<") {
      field.Refuse(fmt::format("{} is already set on line {}", Quoted(field.key), first->second));
    }
    (field.key == "<<" ? merges : fields).push_back(std::move(field));
  }
  if (!merges.empty()) AddMerges(merges, fields);
  return fields;
}

// Those of other tools, such as !ENV and !reference, ask for something that is not done here.
bool ChangesNothing(std::string_view tag) {
  constexpr std::string_view kStandard = "tag:yaml.org,2002:";
  constexpr std::array kTypes = {"str", "int", "float", "bool", "seq", "map", "merge"};
  if (!tag.starts_with(kStandard)) return tag.size() <= 1;
  return std::ranges::count(kTypes, tag.substr(kStandard.size())) > 0;
}

// Whether what follows the first '#' of `text` is not on one line in `written`.
bool JoinsLineToComment(std::string_view text, std::string_view written) {
  const size_t hash = text.find('#');
  if (hash == std::string_view::npos || written.starts_with('"') || written.starts_with('\''))
    return false;
  written.remove_prefix(std::min(written.find('#'), written.size()));
  return !written.starts_with(text.substr(hash, text.find('\n', hash) - hash));
}

// Whether a backslash that follows a word has a space after it in `text`, and a line end in
// `written`.
bool JoinsWordByBackslash(std::string_view text, std::string_view written) {
  if (written.starts_with('"')) return false;
  for (size_t at = 0; (at = text.find('\\', at)) != std::string_view::npos; ++at) {
    written.remove_prefix(std::min(written.find('\\') + 1, written.size()));
    written.remove_prefix(std::min(written.find_first_not_of(" \t"), written.size()));
    if (at > 0 && text[at - 1] != ' ' && text.substr(at + 1).starts_with(' ') &&
        written.starts_with('\n'))
      return true;
  }
  return false;
}

size_t DepthOf(const YamlValue& value) {
  size_t depth = 0;
  for (const YamlValue& child : value.children) depth = std::max(depth, DepthOf(child) + 1);
  return depth;
}

void ExpectDepth(const YamlValue& value, size_t depth) {
  if (depth <= kMostYamlDepth) return;
  value.Refuse(fmt::format("nested deeper than the limit of {} levels", kMostYamlDepth));
}

size_t Footprint(const YamlValue& value) {
  size_t bytes = sizeof(value) + value.key.size() + value.text.size();
  for (const YamlValue& child : value.children) bytes += Footprint(child);
  return bytes;
}

}  // namespace

YamlBuilder::YamlBuilder(const std::string& file, std::string_view source)
    : file_(std::make_shared<const std::string>(file)), source_(source), document_{.file = file_} {}

YamlValue YamlBuilder::TakeDocument() { return std::move(document_); }

// At a stray comma yaml-cpp begins empty documents without end.
void YamlBuilder::OnDocumentStart(const YAML::Mark& mark) {
  if (std::exchange(document_start_, mark.pos) != mark.pos) return;
  NewValue(Kind::kNull, mark).Refuse("not valid YAML: this text belongs to no value");
}

void YamlBuilder::OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) {
  if (!open_.empty()) Add(NewValue(Kind::kNull, mark), anchor);
}

void YamlBuilder::OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) {
  const auto anchored = anchored_.find(anchor);
  if (anchored == anchored_.end()) {
    NewValue(Kind::kNull, mark).Refuse("an alias cannot stand inside its own anchor");
  }
  YamlValue copy = anchored->second;
  copy.line = mark.line + 1;
  copy.touches_comma = false;
  ExpectDepth(copy, open_.size() + DepthOf(copy));
  ChargeForCopy(copy);
  Add(std::move(copy), YAML::NullAnchor);
}

void YamlBuilder::OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                           const std::string& text) {
  YamlValue value = NewValue(Kind::kText, mark, tag);
  if (text.find('\0') != std::string::npos) value.Refuse("a value holds a NUL character");
  if (ValidText(text) != text) value.Refuse("this is not UTF-8 text; save the file as UTF-8");
  const size_t start = std::min<size_t>(mark.pos, source_.size());
  value.is_plain = tag == "?" && !text.empty();
  value.touches_comma = value.is_plain && source_.substr(0, start).ends_with(',');
  value.joins_line_to_comment = JoinsLineToComment(text, source_.substr(start));
  value.joins_word_by_backslash = JoinsWordByBackslash(text, source_.substr(start));
  value.text = text;
  Add(std::move(value), anchor);
}

void YamlBuilder::OnSequenceStart(const YAML::Mark& mark, const std::string& tag,
                                  YAML::anchor_t anchor, YAML::EmitterStyle::value /*style*/) {
  Begin(NewValue(Kind::kList, mark, tag), anchor);
}

void YamlBuilder::OnSequenceEnd() { End(); }

void YamlBuilder::OnMapStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                             YAML::EmitterStyle::value /*style*/) {
  Begin(NewValue(Kind::kMap, mark, tag), anchor);
}

void YamlBuilder::OnMapEnd() { End(); }

YamlValue YamlBuilder::NewValue(Kind kind, const YAML::Mark& mark, std::string_view tag) const {
  YamlValue value{.kind = kind, .file = file_, .line = mark.line + 1};
  if (!ChangesNothing(tag)) {
    value.Refuse(fmt::format("the YAML tag {} is not known; quote a value that starts with '!'",
                             Quoted(tag)));
  }
  return value;
}

void YamlBuilder::Begin(YamlValue value, YAML::anchor_t anchor) {
  ExpectDepth(value, open_.size() + 1);
  open_.push_back({.value = std::move(value), .anchor = anchor});
}

void YamlBuilder::End() {
  auto [value, anchor] = std::move(open_.back());
  open_.pop_back();
  if (value.kind == Kind::kMap) value.children = PairUp(std::move(value.children));
  Add(std::move(value), anchor);
}

void YamlBuilder::Add(YamlValue value, YAML::anchor_t anchor) {
  if (anchor != YAML::NullAnchor) {
    ChargeForCopy(value);
    anchored_[anchor] = value;
  }
  if (!open_.empty()) {
    open_.back().value.children.push_back(std::move(value));
  } else if (document_.kind == Kind::kNull) {
    document_ = std::move(value);
  } else {
    value.Refuse(
        "a second YAML document begins here, or the indentation is off; a file holds only one");
  }
}

void YamlBuilder::ChargeForCopy(const YamlValue& value) {
  copied_bytes_ += Footprint(value);
  if (copied_bytes_ <= kMostExpandedBytes) return;
  value.Refuse("aliases expand to more than the limit of " + BytesPhrase(kMostExpandedBytes));
}

}  // namespace rankwatch
