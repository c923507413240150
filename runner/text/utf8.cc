#include "runner/text/utf8.h"

#include <boost/nowide/utf/convert.hpp>

namespace rankwatch {
namespace {

bool ContinuesCharacter(std::string_view bytes, size_t index) {
  return index < bytes.size() && boost::nowide::utf::utf_traits<char>::is_trail(bytes[index]);
}

}  // namespace

std::string ValidText(std::string_view bytes) {
  return boost::nowide::utf::convert_string<char>(bytes.data(), bytes.data() + bytes.size());
}

std::string TextHead(std::string_view bytes, size_t size) {
  while (size > 0 && ContinuesCharacter(bytes, size)) --size;
  return ValidText(bytes.substr(0, size));
}

std::string TextTail(std::string_view bytes, size_t size) {
  size_t start = bytes.size() > size ? bytes.size() - size : 0;
  while (start > 0 && ContinuesCharacter(bytes, start)) ++start;
  return ValidText(bytes.substr(start));
}

}  // namespace rankwatch
