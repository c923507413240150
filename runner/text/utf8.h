// Turns bytes from the outside into text that protobuf, JSON and XML accept.
#pragma once

#include <string>
#include <string_view>

namespace rankwatch {

// `bytes` with U+FFFD for whatever is not UTF-8.
std::string ValidText(std::string_view bytes);

// The same of at most the first, or the last, `size` bytes; no character is cut in two.
std::string TextHead(std::string_view bytes, size_t size);
std::string TextTail(std::string_view bytes, size_t size);

}  // namespace rankwatch
