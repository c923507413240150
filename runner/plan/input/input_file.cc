#include "runner/plan/input/input_file.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/nowide/utf/convert.hpp>
#include <cerrno>
#include <cstring>
#include <fstream>

#include "runner/plan/input/bounds.h"
#include "runner/text/input_error.h"
#include "runner/text/phrases.h"
#include "runner/text/plain_lines.h"

namespace rankwatch {
namespace {

std::string BoundedBytesOf(const std::filesystem::path& path) {
  std::string bytes(kMostFileBytes + 1, '\0');
  std::ifstream stream(path, std::ios::binary);
  stream.read(bytes.data(), std::ssize(bytes));
  if (!stream.is_open() || stream.bad()) {
    throw InputError(fmt::format("{}: cannot be read: {}", path.string(), std::strerror(errno)));
  }
  bytes.resize(stream.gcount());
  if (bytes.size() > kMostFileBytes) {
    throw InputError(fmt::format("{}: is larger than the limit of {}", path.string(),
                                 BytesPhrase(kMostFileBytes)));
  }
  return bytes;
}

// Windows PowerShell writes it for `>`.
std::string TextOfUtf16(std::string_view bytes) {
  const size_t high = bytes.starts_with('\xFE') ? 0 : 1;
  std::u16string units;
  for (; bytes.size() >= 2; bytes.remove_prefix(2)) {
    units += static_cast<char16_t>(((bytes[high] & 0xFF) << 8) | (bytes[1 - high] & 0xFF));
  }
  return boost::nowide::utf::convert_string<char>(units.data(), units.data() + units.size());
}

}  // namespace

std::string ReadInputFile(const std::filesystem::path& path) {
  std::string text = BoundedBytesOf(path);
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) {
    // What a later `>>` has added in UTF-8 would be read as other letters.
    if (text.size() % 2 != 0 || (text.ends_with('\n') && text.end()[-2] != '\0'))
      throw InputError(path.string() + ": only begins as UTF-16; save all of it as UTF-8");
    text = TextOfUtf16(text);
  }
  text = WithPlainLines(std::move(text));
  if (const auto nul = std::ranges::find(text, '\0'); nul != text.end()) {
    throw InputError(
        fmt::format("{}:{}: has a NUL byte, so the file is binary or in another encoding; it must "
                    "be UTF-8 text",
                    path.string(), std::count(text.begin(), nul, '\n') + 1));
  }
  return text;
}

}  // namespace rankwatch
