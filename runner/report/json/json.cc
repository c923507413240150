#include "runner/report/json/json.h"

#include <fmt/format.h>
#include <google/protobuf/util/json_util.h>
#include <rapidjson/stringbuffer.h>
#include <rapidjson/writer.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <map>
#include <utility>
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
  explicit MessagePrinter(const std::function<void(std::string_view)>& write) : write_(write) {}

  void Print(const Message& message) {
    const auto* type = message.GetDescriptor();
    const bool has_nulls =
        type == pb::Finding::descriptor() || type == pb::TestResult::descriptor();
    std::vector<const FieldDescriptor*> set;
    message.GetReflection()->ListFields(message, &set);
    // Most fields are not set, and such a one's text is the same each time.
    std::vector<std::string>& unset_texts = unset_texts_[type];
    unset_texts.resize(type->field_count());
    Open('{');
    for (int index = 0; index < type->field_count(); ++index) {
      const FieldDescriptor* field = type->field(index);
      const bool is_set = std::ranges::find(set, field) != set.end();
      if (!is_set && !has_nulls && field->has_presence()) continue;
      NextLine();
      if (!is_set && !unset_texts[index].empty()) {
        Raw(unset_texts[index]);
        continue;
      }
      const size_t start = json_.GetSize();
      Key(field->name());
      !is_set && field->has_presence() ? Raw("null") : PrintField(message, field);
      if (!is_set) unset_texts[index].assign(json_.GetString() + start, json_.GetSize() - start);
    }
    Close('}');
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
  void Raw(std::string_view text) { text.copy(json_.Push(text.size()), text.size()); }

  // For one value.
  rapidjson::Writer<rapidjson::StringBuffer>& Writer() {
    writer_.Reset(json_);
    return writer_;
  }

  void Open(char bracket) {
    json_.Put(bracket);
    ++depth_;
    is_empty_ = true;
  }

  void NextLine() {
    Raw(std::exchange(is_empty_, false) ? "\n" : ",\n");
    rapidjson::PutN(json_, ' ', depth_);
  }

  void Close(char bracket) {
    --depth_;
    if (!std::exchange(is_empty_, false)) {
      json_.Put('\n');
      rapidjson::PutN(json_, ' ', depth_);
    }
    json_.Put(bracket);
  }

  void Key(std::string_view name) {
    Text(name);
    Raw(": ");
  }

  void Text(std::string_view text) {
    is_plain_ = is_plain_ && std::ranges::all_of(text, [](unsigned char c) { return c <= '~'; });
    Writer().String(text.data(), text.size());
  }

  void PrintField(const Message& message, const FieldDescriptor* field) {
    if (field->is_map()) return PrintMap(message, field);
    if (!field->is_repeated()) return PrintValue(message, field, -1);
    Open('[');
    const int count = message.GetReflection()->FieldSize(message, field);
    for (int item = 0; item < count; ++item) {
      NextLine();
      PrintValue(message, field, item);
    }
    Close(']');
  }

  void PrintMap(const Message& message, const FieldDescriptor* field) {
    std::vector<std::pair<std::string, const Message*>> pairs;
    for (int item = 0; item < message.GetReflection()->FieldSize(message, field); ++item) {
      const Message& pair = message.GetReflection()->GetRepeatedMessage(message, field, item);
      pairs.emplace_back(pair.GetReflection()->GetString(pair, field->message_type()->map_key()),
                         &pair);
    }
    std::ranges::sort(pairs);
    Open('{');
    for (const auto& [key, pair] : pairs) {
      NextLine();
      Key(key);
      PrintValue(*pair, field->message_type()->map_value(), -1);
    }
    Close('}');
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
        Writer().Int(get(&Values::GetInt32, &Values::GetRepeatedInt32));
        return;
      case FieldDescriptor::CPPTYPE_UINT32:
        Writer().Uint(get(&Values::GetUInt32, &Values::GetRepeatedUInt32));
        return;
      case FieldDescriptor::CPPTYPE_BOOL:
        Writer().Bool(get(&Values::GetBool, &Values::GetRepeatedBool));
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
      Writer().Int64(std::llround(number));
    } else {
      Writer().Double(number);
    }
  }

  bool is_plain_ = true;
  size_t depth_ = 0;
  bool is_empty_ = false;  // The innermost object or array.
  std::map<const google::protobuf::Descriptor*, std::vector<std::string>> unset_texts_;
  const std::function<void(std::string_view)>& write_;
  rapidjson::StringBuffer json_;
  rapidjson::Writer<rapidjson::StringBuffer> writer_{json_};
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
