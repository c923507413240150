#include "runner/secret/message_texts.h"

#include <google/protobuf/reflection.h>

#include <algorithm>
#include <array>

#include "runner/text/utf8.h"

namespace rankwatch {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

std::vector<const FieldDescriptor*> FieldsSetIn(const Message& message) {
  std::vector<const FieldDescriptor*> fields;
  message.GetReflection()->ListFields(message, &fields);
  return fields;
}

Mask::Text KindOf(const FieldDescriptor& field) {
  constexpr auto kWords = std::to_array<std::string_view>({"arguments", "command", "wrapper"});
  constexpr auto kProse = std::to_array<std::string_view>(
      {"detail", "details", "env", "error", "interruption", "label", "labels", "last_output",
       "line", "message", "output", "skip_reason", "source_lines", "text"});
  if (std::ranges::count(kWords, field.name()) > 0) return Mask::Text::kWord;
  return std::ranges::count(kProse, field.name()) > 0 ? Mask::Text::kProse : Mask::Text::kName;
}

void RewriteField(Message& message, const FieldDescriptor* field, Mask::Text kind,
                  const Rewrite& rewrite) {
  const google::protobuf::Reflection& access = *message.GetReflection();
  const auto rewritten = [&](const std::string& text) {
    std::optional<std::string> result = rewrite(text, kind);
    // A secret that is no text itself may have taken half a character with it.
    if (result && field->type() == FieldDescriptor::TYPE_STRING) result = ValidText(*result);
    return result;
  };
  std::string scratch;
  if (!field->is_repeated()) {
    if (auto text = rewritten(access.GetStringReference(message, field, &scratch)))
      access.SetString(&message, field, *std::move(text));
    return;
  }
  for (int i = 0; i < access.FieldSize(message, field); ++i) {
    if (auto text = rewritten(access.GetRepeatedStringReference(message, field, i, &scratch)))
      access.SetRepeatedString(&message, field, i, *std::move(text));
  }
}

}  // namespace

void RewriteTexts(Message& message, const Rewrite& rewrite) {
  const google::protobuf::Reflection& access = *message.GetReflection();
  for (const FieldDescriptor* field : FieldsSetIn(message)) {
    if (field->cpp_type() == FieldDescriptor::CPPTYPE_STRING)
      RewriteField(message, field, KindOf(*field), rewrite);
    if (field->cpp_type() != FieldDescriptor::CPPTYPE_MESSAGE) continue;
    if (!field->is_repeated()) {
      RewriteTexts(*access.MutableMessage(&message, field), rewrite);
      continue;
    }
    const FieldDescriptor* value = field->is_map() ? field->message_type()->map_value() : nullptr;
    for (int i = 0; i < access.FieldSize(message, field); ++i) {
      Message& item = *access.MutableRepeatedMessage(&message, field, i);
      if (value != nullptr && value->cpp_type() == FieldDescriptor::CPPTYPE_STRING) {
        RewriteField(item, value, KindOf(*field), rewrite);
      } else {
        RewriteTexts(item, rewrite);
      }
    }
  }
}

std::vector<Secret> SecretsOfCommands(const Message& message) {
  const google::protobuf::Reflection& access = *message.GetReflection();
  std::vector<Secret> found;
  const auto add = [&](std::vector<Secret> more) {
    std::ranges::move(more, std::back_inserter(found));
  };
  for (const FieldDescriptor* field : FieldsSetIn(message)) {
    const bool nests = field->cpp_type() == FieldDescriptor::CPPTYPE_MESSAGE;
    if (!field->is_repeated()) {
      if (nests) add(SecretsOfCommands(access.GetMessage(message, field)));
    } else if (nests && !field->is_map()) {
      for (int i = 0; i < access.FieldSize(message, field); ++i)
        add(SecretsOfCommands(access.GetRepeatedMessage(message, field, i)));
    } else if (field->name() == "command") {
      const auto words = access.GetRepeatedFieldRef<std::string>(message, field);
      add(SecretsOfCommand({words.begin(), words.end()}));
    }
  }
  return found;
}

}  // namespace rankwatch
