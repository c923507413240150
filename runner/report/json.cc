#include "runner/report/json.h"

#include <google/protobuf/util/json_util.h>

#include <stdexcept>
#include <string_view>

#include "runner/text/utf8.h"

namespace rankwatch {

std::string ReportJson(const pb::Report& report) {
  // protobuf cannot write null for an absent message, so the nulls are put in before a key that
  // only findings have. A string cannot be mistaken for it: there, newlines are escaped.
  constexpr std::string_view kLandmark = "\n   \"signature\":";
  const std::string plain = MessageJson(report);
  std::string json;
  size_t copied = 0;
  for (const pb::Finding& finding : report.findings()) {
    const size_t landmark = plain.find(kLandmark, copied + 1);
    if (landmark == std::string::npos) break;
    json.append(plain, copied, landmark - copied);
    if (!finding.has_sender()) json += "\n   \"sender\": null,";
    if (!finding.has_core()) json += "\n   \"core\": null,";
    copied = landmark;
  }
  return json.append(plain, copied);
}

std::string MessageJson(const google::protobuf::Message& message) {
  google::protobuf::util::JsonPrintOptions options;
  options.add_whitespace = true;
  options.preserve_proto_field_names = true;
#if GOOGLE_PROTOBUF_VERSION >= 5026000
  options.always_print_fields_with_no_presence = true;
#else
  options.always_print_primitive_fields = true;
#endif
  std::string json;
  const auto status = google::protobuf::util::MessageToJsonString(message, &json, options);
  if (!status.ok()) throw std::runtime_error("cannot write JSON: " + status.ToString());
  return ValidText(json);  // protobuf lets some malformed UTF-8 through.
}

}  // namespace rankwatch
