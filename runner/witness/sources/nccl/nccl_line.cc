#include "runner/witness/sources/nccl/nccl_line.h"

#include <re2/re2.h>

#include <algorithm>
#include <cstring>

namespace rankwatch {
namespace {

constexpr std::string_view kNcclWarningTag = " NCCL WARN";

// A plugin's site may be a function's whole signature, with spaces and parentheses.
void ParseNcclWarning(size_t tag, NcclLine& line) {
  static const LazyRE2 kWriter = {R"(:(\d+):\d+ \[-?\d+\])", RE2::Latin1};
  line.message = line.text.substr(tag + kNcclWarningTag.size());
  line.message.erase(0, line.message.find_first_not_of(' '));
  line.message.erase(line.message.find_last_not_of(" \t\r") + 1);
  if (line.message.empty()) line.message = "(no text)";
  re2::StringPiece heading(line.text.data(), tag);
  if (!RE2::FindAndConsume(&heading, *kWriter, &line.pid) || heading.empty()) return;
  line.site.assign(heading.data() + 1, heading.size() - 1);
  const size_t function = line.site.rfind(" (");
  line.names_function = line.site.ends_with(')') && function != std::string::npos;
  if (line.names_function) line.site.erase(function);
}

NcclLine ParseNcclLine(std::string_view text) {
  static const LazyRE2 kOther = {R"(:(\d+):\d+ .*?NCCL [A-Z]+ )", RE2::Latin1};
  NcclLine line{.text = std::string(text)};
  if (const size_t tag = text.find(kNcclWarningTag); tag != std::string_view::npos) {
    ParseNcclWarning(tag, line);
  } else {
    RE2::PartialMatch(line.text, *kOther, &line.pid);
  }
  return line;
}

}  // namespace

std::vector<NcclLine> SplitNcclLines(std::string_view lines) {
  std::vector<NcclLine> split;
  while (!lines.empty()) {
    const std::string_view text = lines.substr(0, lines.find('\n'));
    if (!text.empty()) split.push_back(ParseNcclLine(text));
    lines.remove_prefix(std::min(text.size() + 1, lines.size()));
  }
  return split;
}

std::vector<NcclLine> FindNcclWarnings(std::string_view lines) {
  std::vector<NcclLine> warnings;
  while (!lines.empty()) {
    // All output passes here, and string_view::find is several times slower.
    const void* tag =
        memmem(lines.data(), lines.size(), kNcclWarningTag.data(), kNcclWarningTag.size());
    if (!tag) break;
    lines.remove_prefix(lines.rfind('\n', static_cast<const char*>(tag) - lines.data()) + 1);
    const std::string_view text = lines.substr(0, lines.find('\n'));
    if (NcclLine line = ParseNcclLine(text); line.pid != 0) warnings.push_back(std::move(line));
    lines.remove_prefix(text.size());
  }
  return warnings;
}

}  // namespace rankwatch
