#include "runner/report/sections/section.h"

#include "runner/report/text/printable.h"
#include "runner/text/phrases.h"

namespace rankwatch {

void AddSection(Block& block, const Section& section, Detail detail) {
  const std::string text = Joined(section.rows, "\n");
  block.Row(section.label, detail == Detail::kFull ? text : FirstLines(text, section.brief_rows));
}

std::string CountOrNothing(std::uint64_t count) { return count > 0 ? std::to_string(count) : ""; }
std::string BytesOrNothing(std::uint64_t bytes) { return bytes > 0 ? BytesPhrase(bytes) : ""; }

std::string WithOffset(const std::string& line, std::int64_t time_ns, const pb::Finding& finding) {
  const std::string offset = OffsetPhrase(time_ns, finding.time_ns());
  return offset.empty() ? line : line + ", " + offset;
}

}  // namespace rankwatch
