#include "runner/witness/model/plain_json.h"

#include <rapidjson/document.h>

#include <algorithm>
#include <cmath>
#include <string_view>

namespace rankwatch {
namespace {

using google::protobuf::FieldDescriptor;

bool ReadJsonObject(const rapidjson::Value& json, google::protobuf::Message& message);

std::string JsonText(const rapidjson::Value& json) {
  return {json.GetString(), json.GetStringLength()};
}

// Sets the field, or adds to it if it is repeated.
bool ReadJsonValue(const rapidjson::Value& json, const FieldDescriptor* field,
                   google::protobuf::Message& message) {
  const auto& values = *message.GetReflection();
  if (field->type() == FieldDescriptor::TYPE_MESSAGE) {
    return ReadJsonObject(json, field->is_repeated() ? *values.AddMessage(&message, field)
                                                     : *values.MutableMessage(&message, field));
  }
  if (field->type() == FieldDescriptor::TYPE_STRING && json.IsString()) {
    field->is_repeated() ? values.AddString(&message, field, JsonText(json))
                         : values.SetString(&message, field, JsonText(json));
    return true;
  }
  if (field->is_repeated()) return false;
  if (field->type() == FieldDescriptor::TYPE_BOOL && json.IsBool()) {
    values.SetBool(&message, field, json.GetBool());
  } else if (field->type() == FieldDescriptor::TYPE_INT32 && json.IsInt()) {
    values.SetInt32(&message, field, json.GetInt());
  } else if (field->type() == FieldDescriptor::TYPE_DOUBLE && json.IsNumber() &&
             std::isfinite(json.GetDouble())) {
    values.SetDouble(&message, field, json.GetDouble());
  } else if (field->type() == FieldDescriptor::TYPE_ENUM && json.IsString()) {
    const auto* value = field->enum_type()->FindValueByName(JsonText(json));
    if (!value) return false;
    values.SetEnum(&message, field, value);
  } else {
    return false;
  }
  return true;
}

bool ReadJsonObject(const rapidjson::Value& json, google::protobuf::Message& message) {
  if (!json.IsObject()) return false;
  for (const auto& member : json.GetObject()) {
    const FieldDescriptor* field =
        message.GetDescriptor()->FindFieldByCamelcaseName(JsonText(member.name));
    if (!field || field->is_map() || field->is_repeated() != member.value.IsArray()) return false;
    const auto* choice = field->real_containing_oneof();
    if (choice && message.GetReflection()->HasOneof(message, choice)) return false;
    const auto read = [&](const rapidjson::Value& value) {
      return ReadJsonValue(value, field, message);
    };
    if (field->is_repeated() ? !std::all_of(member.value.Begin(), member.value.End(), read)
                             : !read(member.value))
      return false;
  }
  return true;
}

}  // namespace

bool ReadPlainJson(const std::string& json, google::protobuf::Message& message) {
  // So that every text is valid UTF-8, of which RapidJSON does not make sure.
  const auto is_ascii = [](unsigned char c) { return c > 0 && c < 0x80; };
  if (!std::ranges::all_of(json, is_ascii) || json.find("\\u") != std::string::npos) return false;
  rapidjson::Document document;
  document.Parse<rapidjson::kParseIterativeFlag>(json.c_str());
  return !document.HasParseError() && ReadJsonObject(document, message);
}

}  // namespace rankwatch
