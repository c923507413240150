#include "runner/witness/model/marked_cut.h"

#include "runner/text/utf8.h"

namespace rankwatch {

std::string MarkedHead(std::string_view bytes, size_t size) {
  constexpr std::string_view kMark = " [the rest is left out]";
  if (bytes.size() <= size) return ValidText(bytes);
  return TextHead(bytes, size - kMark.size()).append(kMark);
}

std::string MarkedTail(std::string_view bytes, size_t size) {
  constexpr std::string_view kMark = "[earlier output left out]\n";
  if (bytes.size() <= size) return ValidText(bytes);
  return std::string(kMark) + TextTail(bytes, size - kMark.size());
}

}  // namespace rankwatch
