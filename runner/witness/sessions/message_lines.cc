#include "runner/witness/sessions/message_lines.h"

#include <google/protobuf/util/json_util.h>

#include "runner/witness/model/plain_json.h"

namespace rankwatch {

void MessageLines::Read(std::string_view bytes,
                        const std::function<void(pb::WorkerMessage&)>& handle) {
  constexpr size_t kMostRoomKept = 256 * 1024UL;
  for (size_t end = 0; (end = bytes.find('\n')) != std::string_view::npos;
       bytes.remove_prefix(end + 1)) {
    Extend(bytes.substr(0, end));
    too_long_ = false;
    if (line_.empty()) continue;
    pb::WorkerMessage message;
    const bool is_message = Parse(message);
    line_.clear();
    if (line_.capacity() > kMostRoomKept) line_.shrink_to_fit();
    has_dropped_ = has_dropped_ || !is_message;
    if (is_message) handle(message);
  }
  Extend(bytes);
}

void MessageLines::Extend(std::string_view piece) {
  if (too_long_) return;
  if (line_.size() + piece.size() <= kLongest) {
    line_ += piece;
    return;
  }
  too_long_ = has_dropped_ = true;
  std::string().swap(line_);
}

bool MessageLines::Parse(pb::WorkerMessage& message) const {
  if (ReadPlainJson(line_, message)) return true;
  // A plugin may make up a phase, and a binary may have the listener of a later release.
  google::protobuf::util::JsonParseOptions options;
  options.ignore_unknown_fields = true;
  message.Clear();
  return google::protobuf::util::JsonStringToMessage(line_, &message, options).ok();
}

std::string MessageLine(const google::protobuf::Message& message) {
  std::string json;
  return google::protobuf::util::MessageToJsonString(message, &json).ok() ? json + "\n" : "";
}

}  // namespace rankwatch
