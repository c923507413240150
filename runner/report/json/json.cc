#include "runner/report/json/json.h"

#include <fmt/format.h>
#include <google/protobuf/util/json_util.h>
#include <rapidjson/prettywriter.h>
#include <rapidjson/stringbuffer.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

#include "runner/text/controls.h"

namespace rankwatch {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

// RapidJSON escapes only what JSON demands, and --json is often read in a terminal.
std::string HarmlessInJson(char32_t character, std::string_view bytes) {
  if (character == kStrayByte) return "\uFFFD";
  if (!IsControl(character)) return std::string(bytes);
  return fmt::format("\\u{:04x}", std::uint32_t{character});
}

// Gives protobuf's JSON mapping. Its own printer is ten times slower, orders a map by chance, and
// cannot write null.
class MessagePrinter {
 public:
  explicit MessagePrinter(const std::function<void(std::string_view)>& write) : write_(write) {
    writer_.SetIndent(' ', 1);
  }

  void Print(const Message& message) {
    const auto* type = message.GetDescriptor();
    const auto& values = *message.GetReflection();
    const bool has_nulls =
        type == pb::Finding::descriptor() || type == pb::TestResult::descriptor();
    writer_.StartObject();
    for (int index = 0; index < type->field_count(); ++index) {
      const FieldDescriptor* field = type->field(index);
      const bool absent = field->has_presence() && !values.HasField(message, field);
      if (absent && !has_nulls) continue;
      writer_.Key(field->name().data(), field->name().size());
      if (absent) {
        writer_.Null();
      } else if (field->is_map()) {
        PrintMap(message, field);
      } else if (field->is_repeated()) {
        writer_.StartArray();
        for (int item = 0, count = values.FieldSize(message, field); item < count; ++item)
          PrintValue(message, field, item);
        writer_.EndArray();
      } else {
        PrintValue(message, field, -1);
      }
    }
    writer_.EndObject();
    constexpr size_t kPiece = 256 * 1024UL;
    if (json_.GetSize() >= kPiece) Flush();
  }

  void Flush() {
    const std::string_view text(json_.GetString(), json_.GetSize());
    is_plain_ ? write_(text) : write_(Respelled(text, HarmlessInJson));
    is_plain_ = true;
    json_.Clear();
  }

 private:
  void Text(std::string_view text) {
    is_plain_ = is_plain_ && std::ranges::all_of(text, [](unsigned char c) { return c <= '~'; });
    writer_.String(text.data(), text.size());
  }

  void PrintMap(const Message& message, const FieldDescriptor* field) {
    std::vector<std::pair<std::string, const Message*>> pairs;
    for (int item = 0; item < message.GetReflection()->FieldSize(message, field); ++item) {
      const Message& pair = message.GetReflection()->GetRepeatedMessage(message, field, item);
      pairs.emplace_back(pair.GetReflection()->GetString(pair, field->message_type()->map_key()),
                         &pair);
    }
    std::ranges::sort(pairs);
    writer_.StartObject();
    for (const auto& [key, pair] : pairs) {
      Text(key);
      PrintValue(*pair, field->message_type()->map_value(), -1);
    }
    writer_.EndObject();
  }

  // `item` is negative for a field that is not repeated.
  void PrintValue(const Message& message, const FieldDescriptor* field, int item) {
    using Values = google::protobuf::Reflection;
    const Values& values = *message.GetReflection();
    const auto get = [&](auto single, auto repeated) {
      return item < 0 ? (values.*single)(message, field) : (values.*repeated)(message, field, item);
    };
    std::string scratch;
    switch (field->cpp_type()) {
      case FieldDescriptor::CPPTYPE_MESSAGE:
        return Print(item < 0 ? values.GetMessage(message, field)
                              : values.GetRepeatedMessage(message, field, item));
      case FieldDescriptor::CPPTYPE_STRING:
        return Text(item < 0 ? values.GetStringReference(message, field, &scratch)
                             : values.GetRepeatedStringReference(message, field, item, &scratch));
      case FieldDescriptor::CPPTYPE_ENUM:
        return Text(get(&Values::GetEnum, &Values::GetRepeatedEnum)->name());
      case FieldDescriptor::CPPTYPE_INT64:
        return Text(std::to_string(get(&Values::GetInt64, &Values::GetRepeatedInt64)));
      case FieldDescriptor::CPPTYPE_UINT64:
        return Text(std::to_string(get(&Values::GetUInt64, &Values::GetRepeatedUInt64)));
      case FieldDescriptor::CPPTYPE_INT32:
        writer_.Int(get(&Values::GetInt32, &Values::GetRepeatedInt32));
        return;
      case FieldDescriptor::CPPTYPE_UINT32:
        writer_.Uint(get(&Values::GetUInt32, &Values::GetRepeatedUInt32));
        return;
      case FieldDescriptor::CPPTYPE_BOOL:
        writer_.Bool(get(&Values::GetBool, &Values::GetRepeatedBool));
        return;
      case FieldDescriptor::CPPTYPE_FLOAT:
        return PrintNumber(get(&Values::GetFloat, &Values::GetRepeatedFloat));
      case FieldDescriptor::CPPTYPE_DOUBLE:
        return PrintNumber(get(&Values::GetDouble, &Values::GetRepeatedDouble));
    }
  }

  void PrintNumber(double number) {
    if (std::isnan(number)) return Text("NaN");
    if (std::isinf(number)) return Text(number > 0 ? "Infinity" : "-Infinity");
    if (number == std::trunc(number) && std::abs(number) < 1e15) {
      writer_.Int64(std::llround(number));
    } else {
      writer_.Double(number);
    }
  }

  bool is_plain_ = true;
  const std::function<void(std::string_view)>& write_;
  rapidjson::StringBuffer json_;
  rapidjson::PrettyWriter<rapidjson::StringBuffer> writer_{json_};
};

}  // namespace

std::optional<pb::Report> ReportOfJson(std::string_view json) {
  constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
  if (json.starts_with(kByteOrderMark)) json.remove_prefix(kByteOrderMark.size());
  google::protobuf::util::JsonParseOptions options;
  options.ignore_unknown_fields = true;
  pb::Report report;
  const auto status =
      google::protobuf::util::JsonStringToMessage({json.data(), json.size()}, &report, options);
  // Other JSON, such as that of a comparison, may have a version too.
  if (!status.ok() || report.schema_version() == 0 || report.started().empty()) return std::nullopt;
  return report;
}

void WriteMessageJson(const Message& message, const std::function<void(std::string_view)>& write) {
  MessagePrinter printer(write);
  printer.Print(message);
  printer.Flush();
  write("\n");
}

std::string MessageJson(const Message& message) {
  std::string json;
  WriteMessageJson(message, [&](std::string_view piece) { json += piece; });
  return json;
}

}  // namespace rankwatch
