#pragma once

#include <google/protobuf/message.h>

#include <string>

namespace rankwatch {

// Reads the part of protobuf's JSON mapping that the messages of an ordinary test need, several
// times as fast as protobuf does. False, with `message` half filled, for all else: an unknown
// field, a map, bytes, a 64-bit number, or no JSON at all.
bool ReadPlainJson(const std::string& json, google::protobuf::Message& message);

}  // namespace rankwatch
