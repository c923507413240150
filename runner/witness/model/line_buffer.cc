#include "runner/witness/model/line_buffer.h"

#include <algorithm>

namespace rankwatch {

std::string_view LineBuffer::Append(std::string_view bytes) {
  if (text_.size() > 8 * kKept) {
    const size_t dropped = std::min(unfinished_, text_.size() - kKept - 1);
    text_.erase(0, dropped);
    unfinished_ -= dropped;
    tail_ -= std::min(tail_, dropped);
  }
  const size_t start = unfinished_;
  if (const size_t last = bytes.rfind('\n'); last != std::string_view::npos)
    unfinished_ = text_.size() + last + 1;
  text_.append(bytes);
  if (text_.size() - unfinished_ > 2 * kKept) unfinished_ = text_.size() - kKept;
  return std::string_view(text_).substr(start, unfinished_ - start);
}

}  // namespace rankwatch
