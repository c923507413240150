// Shortens text from a worker, and says in the text that it did.
#pragma once

#include <string>
#include <string_view>

namespace rankwatch {

// Like TextHead and TextTail. The mark of a cut counts towards `size`, which must have room for it.
std::string MarkedHead(std::string_view bytes, size_t size);
std::string MarkedTail(std::string_view bytes, size_t size);

}  // namespace rankwatch
