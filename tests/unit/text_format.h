#pragma once

#include <google/protobuf/text_format.h>

#include <stdexcept>
#include <string>

namespace rankwatch {

// From protobuf's text format.
template <typename Message>
Message FromText(const std::string& text) {
  Message message;
  if (!google::protobuf::TextFormat::ParseFromString(text, &message))
    throw std::invalid_argument("not a " + message.GetTypeName() + ": " + text);
  return message;
}

}  // namespace rankwatch
