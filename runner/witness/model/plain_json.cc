#include "runner/witness/model/plain_json.h"

#include <algorithm>
#include <boost/json/src.hpp>  // The library itself, which is compiled only here.
#include <cmath>
#include <string>
#include <utility>

namespace rankwatch {
namespace {

using google::protobuf::FieldDescriptor;

bool ReadJsonObject(const boost::json::value& json, google::protobuf::Message& message);

// Sets the field, or adds to it if it is repeated.
bool ReadJsonValue(const boost::json::value& json, const FieldDescriptor* field,
                   google::protobuf::Message& message) {
  const auto& values = *message.GetReflection();
  if (field->type() == FieldDescriptor::TYPE_MESSAGE) {
    return ReadJsonObject(json, field->is_repeated() ? *values.AddMessage(&message, field)
                                                     : *values.MutableMessage(&message, field));
  }
  if (field->type() == FieldDescriptor::TYPE_STRING && json.is_string()) {
    field->is_repeated() ? values.AddString(&message, field, std::string(json.get_string()))
                         : values.SetString(&message, field, std::string(json.get_string()));
    return true;
  }
  if (field->is_repeated()) return false;
  if (field->type() == FieldDescriptor::TYPE_BOOL && json.is_bool()) {
    values.SetBool(&message, field, json.get_bool());
  } else if (field->type() == FieldDescriptor::TYPE_INT32 && json.is_int64() &&
             std::in_range<int>(json.get_int64())) {
    values.SetInt32(&message, field, static_cast<int>(json.get_int64()));
  } else if (field->type() == FieldDescriptor::TYPE_DOUBLE && json.is_number() &&
             std::isfinite(json.to_number<double>())) {
    values.SetDouble(&message, field, json.to_number<double>());
  } else if (field->type() == FieldDescriptor::TYPE_ENUM && json.is_string()) {
    const auto* value = field->enum_type()->FindValueByName(std::string(json.get_string()));
    if (!value) return false;
    values.SetEnum(&message, field, value);
  } else {
    return false;
  }
  return true;
}

bool ReadJsonObject(const boost::json::value& json, google::protobuf::Message& message) {
  if (!json.is_object()) return false;
  for (const boost::json::key_value_pair& member : json.get_object()) {
    const FieldDescriptor* field =
        message.GetDescriptor()->FindFieldByCamelcaseName(std::string(member.key()));
    if (!field || field->is_map() || field->is_repeated() != member.value().is_array())
      return false;
    const auto* choice = field->real_containing_oneof();
    if (choice && message.GetReflection()->HasOneof(message, choice)) return false;
    const auto read = [&](const boost::json::value& value) {
      return ReadJsonValue(value, field, message);
    };
    if (field->is_repeated() ? !std::ranges::all_of(member.value().get_array(), read)
                             : !read(member.value()))
      return false;
  }
  return true;
}

}  // namespace

bool ReadPlainJson(const std::string& json, google::protobuf::Message& message) {
  boost::system::error_code error;
  return ReadJsonObject(boost::json::parse(json, error), message);
}

}  // namespace rankwatch
