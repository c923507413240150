#include "runner/plan/yaml_builder.h"

#include <fmt/format.h>
#include <yaml-cpp/mark.h>

#include <utility>

#include "runner/plan/bounds.h"
#include "runner/plan/wording.h"
#include "runner/text/phrases.h"
#include "runner/text/utf8.h"

namespace rankwatch {
namespace {

using Kind = YamlValue::Kind;

// A map's fields, from its keys and values in turn. Its own keys beat those that `<<` brings, and
// an earlier merge beats a later one.
std::vector<YamlValue> PairUp(std::vector<YamlValue> parts) {
  std::vector<YamlValue> fields;
  std::vector<YamlValue> merges;
  std::map<std::string, int> lines;
  for (size_t i = 0; i + 1 < parts.size(); i += 2) {
    YamlValue& field = parts[i + 1];
    field.key = parts[i].Text();
    field.line = parts[i].line;
    if (field.key != "<<") {
      const auto [first, is_new] = lines.emplace(field.key, field.line);
      if (!is_new) {
        field.Refuse(fmt::format("{} is already set on line {}", Quoted(field.key), first->second));
      }
      fields.push_back(std::move(field));
    } else if (field.kind == Kind::kList) {
      merges.insert(merges.end(), field.children.begin(), field.children.end());
    } else {
      merges.push_back(std::move(field));
    }
  }
  for (const YamlValue& merge : merges) {
    for (const YamlValue& field : merge.Fields()) {
      if (lines.emplace(field.key, field.line).second) fields.push_back(field);
    }
  }
  return fields;
}

size_t Footprint(const YamlValue& value) {
  size_t bytes = sizeof(value) + value.key.size() + value.text.size();
  for (const YamlValue& child : value.children) bytes += Footprint(child);
  return bytes;
}

}  // namespace

YamlBuilder::YamlBuilder(const std::string& file)
    : file_(std::make_shared<const std::string>(file)), document_{.file = file_} {}

YamlValue YamlBuilder::TakeDocument() { return std::move(document_); }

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
  ChargeForCopy(copy);
  Add(std::move(copy), YAML::NullAnchor);
}

void YamlBuilder::OnScalar(const YAML::Mark& mark, const std::string& /*tag*/,
                           YAML::anchor_t anchor, const std::string& text) {
  YamlValue value = NewValue(Kind::kText, mark);
  if (text.find('\0') != std::string::npos) value.Refuse("a value holds a NUL character");
  if (ValidText(text) != text) value.Refuse("this is not UTF-8 text; save the file as UTF-8");
  value.text = text;
  Add(std::move(value), anchor);
}

void YamlBuilder::OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/,
                                  YAML::anchor_t anchor, YAML::EmitterStyle::value /*style*/) {
  Begin(NewValue(Kind::kList, mark), anchor);
}

void YamlBuilder::OnSequenceEnd() { End(); }

void YamlBuilder::OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/,
                             YAML::anchor_t anchor, YAML::EmitterStyle::value /*style*/) {
  Begin(NewValue(Kind::kMap, mark), anchor);
}

void YamlBuilder::OnMapEnd() { End(); }

YamlValue YamlBuilder::NewValue(Kind kind, const YAML::Mark& mark) const {
  return {.kind = kind, .file = file_, .line = mark.line + 1};
}

void YamlBuilder::Begin(YamlValue value, YAML::anchor_t anchor) {
  if (open_.size() == kMostYamlDepth) {
    value.Refuse(fmt::format("nested deeper than the limit of {} levels", kMostYamlDepth));
  }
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
    value.Refuse("a second YAML document begins here; a file may hold only one");
  }
}

void YamlBuilder::ChargeForCopy(const YamlValue& value) {
  copied_bytes_ += Footprint(value);
  if (copied_bytes_ <= kMostExpandedBytes) return;
  value.Refuse("aliases expand to more than the limit of " + BytesPhrase(kMostExpandedBytes));
}

}  // namespace rankwatch
