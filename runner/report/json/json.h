// Messages as JSON, in protobuf's mapping.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "proto/report.pb.h"

namespace rankwatch {

// A report that MessageJson wrote, also in another version. Empty for any other text.
std::optional<pb::Report> ReportOfJson(std::string_view json);

// Fields are named as in proto/, zero values and empty lists are written out, and a newline ends
// it. An absent message is null in a test or a finding, and is left out elsewhere. Control
// characters are escaped, and bytes that are not UTF-8 become U+FFFD.
std::string MessageJson(const google::protobuf::Message& message);

// The same piece by piece, since a report may have hundreds of megabytes.
void WriteMessageJson(const google::protobuf::Message& message,
                      const std::function<void(std::string_view)>& write);

}  // namespace rankwatch
